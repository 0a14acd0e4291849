#include "simulator/checker/RaceDetector.h"

#include "simulator/checker/RaceReport.h"

#include <unordered_set>

namespace foothill::checker {

void RaceDetector::startBlock() {
  for (LocalHistory &history : histories)
    history.clear();
  if (!cachedLines.empty())
    cachedLines.clear();
  scalarClock = nullptr;
}

void RaceDetector::check(const Issued &issued, const Site &site, const Footprint &footprint) {
  MemoryAccess access{site};
  const AccessKind writeKind = issued.modes().atomic ? AccessKind::Atomic : AccessKind::Write;
  auto forEachOperand = [&](auto visit) {
    for (const View &view : operandsOf(issued)) {
      const std::span<const Box> boxes = footprint.of(view);
      if (boxes.empty())
        continue;
      const bool isInput = &view < issued.outputs.data();
      access.pipe = isInput ? issued.pipes.read : issued.pipes.write;
      access.lane = laneOf(site.core, access.pipe);
      access.kind = isInput ? AccessKind::Read : writeKind;
      access.buffer = view.buffer;
      visit(view, boxes);
    }
  };
  // An access may merge into an older entry, so none is added until all have been compared.
  forEachOperand([&](const View &view, std::span<const Box> boxes) {
    if (isOnChip(view.space))
      checkLocal(access, view, boxes);
    else
      addGlobal(access, view, boxes,
                /*isWholeOutput=*/boxes.size() == 1 && issued.outputs.size() == 1);
  });
  forEachOperand([&](const View &view, std::span<const Box> boxes) {
    if (isOnChip(view.space))
      forEachByteBox(boxes, [&](const Box &box) {
        historyOf(view).add(access, box, clocks.lastSync(access.pipe));
      });
  });
}

void RaceDetector::checkLocal(const MemoryAccess &access, const View &view,
                              std::span<const Box> boxes) {
  auto latestConflict = [&](const Clock &clock) {
    LocalHistory::Conflict conflict;
    forEachByteBox(boxes, [&](const Box &box) {
      historyOf(view).findConflict(access, box, clock, findings.target.sync, conflict);
    });
    return conflict;
  };
  LocalHistory::Conflict conflict = latestConflict(clocks.of(access.pipe));
  if (!conflict.earlier)
    return;
  // The fix for the latest race mends those that the racing pipe is itself ordered after.
  Clock mended = clocks.of(access.pipe);
  for (; conflict.earlier; conflict = latestConflict(mended)) {
    const auto base = static_cast<int64_t>(view.value);
    const Range bytes{conflict.bytes.begin - base, conflict.bytes.end - base};
    reportRace({*conflict.earlier, access, view.space, bytes}, findings);
    const MemoryAccess &earlier = *conflict.earlier;
    if (earlier.core == access.core)
      mended.join(clocks.release(earlier.pipe, std::max(access.tick - 1, earlier.tick)));
    else
      mended.advance(earlier.lane, earlier.tick);
  }
  if (assumesFixes)
    clocks.acquire(access.pipe, mended, access.tick);
}

void RaceDetector::addGlobal(const MemoryAccess &access, const View &view,
                             std::span<const Box> boxes, bool isWholeOutput) {
  const GlobalBuffer &buffer = *buffers.find(view.value);
  if (!buffer.writable)
    return;
  const auto base = static_cast<int64_t>(view.value - buffer.address);
  forEachByteBox(boxes, [&](Box box) {
    box.begin -= static_cast<int64_t>(buffer.address);
    GlobalAccess logged{access, box, buffer.address, base, clocks.of(access.pipe)};
    if (access.pipe == Pipe::S)
      addScalar(std::move(logged));
    // The parts of one write never race, so merging some of two writes would hide their overlap.
    else if (access.kind == AccessKind::Write && !isWholeOutput)
      log.push_back(std::move(logged));
    else
      addToLog(std::move(logged));
  });
}

/// The scalar unit reads a line at some time from when it first touches it, and its writes reach
/// GM, a whole line at a time, only with the next flush.
void RaceDetector::addScalar(GlobalAccess logged) {
  if (!scalarClock || scalarClockSync != clocks.lastSync(Pipe::S)) {
    scalarClock = std::make_shared<const Clock>(clocks.of(Pipe::S));
    scalarClockSync = clocks.lastSync(Pipe::S);
  }
  const int64_t lineBytes = findings.target.scalarCacheLineBytes;
  const int64_t line = logged.box.begin / lineBytes * lineBytes;
  const std::shared_ptr<const Clock> &first =
      cachedLines.try_emplace(logged.allocation + line, scalarClock).first->second;
  if (logged.access.kind == AccessKind::Write) {
    logged.access.lane = cacheLaneOf(logged.access.core);
    addToLog(logged);
    logged.access.kind = AccessKind::WriteBack;
    logged.box = {line, lineBytes};
  }
  if (first != scalarClock)
    logged.cachedAt = first;
  addToLog(std::move(logged));
}

void RaceDetector::addToLog(GlobalAccess logged) {
  const MemoryAccess &access = logged.access;
  const bool mayRepeat = access.kind != AccessKind::Write || access.pipe == Pipe::S;
  constexpr size_t reach = 4;
  for (size_t back = 1; back <= std::min(reach, log.size()); ++back) {
    GlobalAccess &entry = log[log.size() - back];
    const MemoryAccess &old = entry.access;
    if (old.block != access.block || old.core != access.core ||
        old.tick <= clocks.lastSync(access.pipe))
      break;
    if (old.instruction == access.instruction && old.kind == access.kind &&
        entry.allocation == logged.allocation && old.buffer == access.buffer &&
        entry.cachedAt == logged.cachedAt &&
        ((mayRepeat && entry.box == logged.box) || entry.box.extend(logged.box))) {
      entry.access.merged |= old.tick != access.tick;
      return;
    }
  }
  log.push_back(std::move(logged));
}

void RaceDetector::visit(const ClockVisitor &visitor) const {
  std::unordered_set<const Clock *> seen;
  for (const auto &[line, clock] : cachedLines)
    if (seen.insert(clock.get()).second)
      visitor(*clock);
}

} // namespace foothill::checker
