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
  auto addAll = [&](std::span<const View> views, Pipe pipe, AccessKind kind) {
    access.pipe = pipe;
    access.lane = laneOf(site.core, pipe);
    access.kind = kind;
    for (const View &view : views)
      if (std::span<const Box> boxes = footprint.of(view); !boxes.empty())
        add(access, view, boxes);
  };
  addAll(issued.inputs, issued.pipes.read, AccessKind::Read);
  addAll(issued.outputs, issued.pipes.write,
         issued.modes().atomic ? AccessKind::Atomic : AccessKind::Write);
  addAll(issued.scratch, issued.pipes.write, AccessKind::Write);
}

void RaceDetector::add(MemoryAccess &access, const View &view, std::span<const Box> boxes) {
  access.buffer = view.buffer;
  if (isOnChip(view.space))
    return addLocal(access, view, boxes);
  const GlobalBuffer &buffer = *buffers.find(view.value);
  if (!buffer.writable)
    return;
  for (const Box &bits : boxes)
    forEachByteBox(bits, [&](const Box &box) {
      if (access.pipe == Pipe::S)
        addScalar(access, buffer, view, box);
      else
        addToLog(access, buffer, view, box);
    });
}

void RaceDetector::addLocal(const MemoryAccess &access, const View &view,
                            std::span<const Box> boxes) {
  LocalHistory &history = histories[static_cast<size_t>(view.space)];
  auto forEachBox = [&](auto visit) {
    for (const Box &bits : boxes)
      forEachByteBox(bits, visit);
  };
  // The fix for the latest race mends those that the racing pipe is itself ordered after.
  std::optional<Clock> mended;
  while (true) {
    const Clock &clock = mended ? *mended : clocks.of(access.pipe);
    LocalHistory::Conflict conflict;
    forEachBox([&](const Box &box) {
      history.findConflict(access, box, clock, findings.target.sync, conflict);
    });
    if (!conflict.earlier)
      break;
    const auto base = static_cast<int64_t>(view.value);
    const Range bytes{conflict.bytes.begin - base, conflict.bytes.end - base};
    reportRace({*conflict.earlier, access, view.space, bytes}, findings);
    Clock fix =
        clocks.release(conflict.earlier->pipe, std::max(access.tick - 1, conflict.earlier->tick));
    fix.join(clock);
    mended = fix;
  }
  if (mended && assumesFixes)
    clocks.acquire(access.pipe, *mended, access.tick);
  forEachBox([&](const Box &box) { history.add(access, box, clocks.lastSync(access.pipe)); });
}

/// The scalar unit reads a line at some time from when it first touches it, and its writes reach
/// GM, a whole line at a time, only with the next flush.
void RaceDetector::addScalar(MemoryAccess access, const GlobalBuffer &buffer, const View &view,
                             const Box &box) {
  if (!scalarClock || scalarClockSync != clocks.lastSync(Pipe::S)) {
    scalarClock = std::make_shared<const Clock>(clocks.of(Pipe::S));
    scalarClockSync = clocks.lastSync(Pipe::S);
  }
  const int64_t lineBytes = findings.target.scalarCacheLineBytes;
  const int64_t line = box.begin / lineBytes;
  std::shared_ptr<const Clock> &first = cachedLines.try_emplace(line, scalarClock).first->second;
  std::shared_ptr<const Clock> cachedAt = first == scalarClock ? nullptr : first;
  if (access.kind == AccessKind::Read)
    return addToLog(access, buffer, view, box, cachedAt);
  access.lane = cacheLaneOf(access.core);
  addToLog(access, buffer, view, box);
  access.kind = AccessKind::WriteBack;
  addToLog(access, buffer, view, {line * lineBytes, lineBytes}, cachedAt);
}

void RaceDetector::addToLog(const MemoryAccess &access, const GlobalBuffer &buffer,
                            const View &view, Box box, std::shared_ptr<const Clock> cachedAt) {
  box.begin -= static_cast<int64_t>(buffer.address);
  const bool mayRepeat = access.kind != AccessKind::Write || access.pipe == Pipe::S;
  constexpr size_t reach = 4;
  for (size_t back = 1; back <= std::min(reach, log.size()); ++back) {
    GlobalAccess &logged = log[log.size() - back];
    const MemoryAccess &old = logged.access;
    if (old.block != access.block || old.core != access.core ||
        old.tick <= clocks.lastSync(access.pipe))
      break;
    if (old.instruction == access.instruction && old.kind == access.kind &&
        logged.allocation == buffer.address && old.buffer == access.buffer &&
        logged.cachedAt == cachedAt &&
        ((mayRepeat && logged.box == box) || logged.box.extend(box))) {
      logged.access.merged |= old.tick != access.tick;
      return;
    }
  }
  log.push_back({access, box, buffer.address, static_cast<int64_t>(view.value - buffer.address),
                 clocks.of(access.pipe), std::move(cachedAt)});
}

void RaceDetector::visit(const ClockVisitor &visitor) const {
  std::unordered_set<const Clock *> seen;
  for (const auto &[line, clock] : cachedLines)
    if (seen.insert(clock.get()).second)
      visitor(*clock);
}

} // namespace foothill::checker
