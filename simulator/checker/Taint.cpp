#include "simulator/checker/Taint.h"

namespace foothill::checker {
namespace {

constexpr uint64_t firstGlobalKey = uint64_t{1} << 32;

int64_t bitOf(const View &view, int64_t offset) {
  return static_cast<int64_t>(view.value * 8) + offset * view.elementBits();
}

int64_t rowLength(const View &view) { return view.rank == 0 ? 1 : view.sizes[view.rank - 1]; }
int64_t rowStride(const View &view) { return view.rank == 0 ? 1 : view.strides[view.rank - 1]; }

/// The bytes of the first elements that lie side by side, counted from the start of the buffer.
Range firstBytes(const View &view, const Elements &elements) {
  int64_t begin = offsetOfElement(view, elements.front().begin);
  int64_t end = begin + 1;
  for (size_t index = 0; rowStride(view) == 1 && index < elements.size(); ++index) {
    if (index > 0 && offsetOfElement(view, elements[index].begin) != end)
      break;
    end = offsetOfElement(view, elements[index].end - 1) + 1;
  }
  return {begin * view.elementBits() / 8, (end * view.elementBits() + 7) / 8};
}

} // namespace

int64_t offsetOfElement(const View &view, int64_t index) {
  int64_t offset = view.offset;
  for (unsigned axis = view.rank; axis-- > 0 && index != 0; index /= view.sizes[axis])
    offset += index % view.sizes[axis] * view.strides[axis];
  return offset;
}

void Taint::startBlock() {
  for (LocalShadow &local : locals)
    if (local.usedBytes != 0)
      local.shadow->clear(std::exchange(local.usedBytes, 0));
}

void Taint::finishLaunch() {
  for (auto entry = sources.lower_bound(firstGlobalKey); entry != sources.end(); ++entry)
    if (GlobalBuffer *buffer = buffers.find(entry->first); buffer && !buffer->source)
      buffer->source = entry->second;
}

Shadow *Taint::shadowOf(const View &view) {
  if (view.space == Space::GM) {
    GlobalBuffer *buffer = buffers.find(view.value);
    return buffer && buffer->shadow ? &*buffer->shadow : nullptr;
  }
  Taint *owner = owners[view.core];
  LocalShadow &local = (owner ? owner : this)->locals[static_cast<size_t>(view.space)];
  const uint64_t capacity = findings.target.memory(view.space).bytes;
  if (!local.shadow)
    local.shadow.emplace(0, capacity);
  local.usedBytes = std::max(local.usedBytes, std::min(capacity, view.value + view.bytes));
  return &*local.shadow;
}

bool Taint::isDefined(const View &view, std::span<const Box> boxes) {
  const Shadow *shadow = boxes.empty() ? nullptr : shadowOf(view);
  return !shadow ||
         std::ranges::all_of(boxes, [&](const Box &box) { return shadow->isDefined(box); });
}

void Taint::set(const View &view, std::span<const Box> boxes, bool defined) {
  if (Shadow *shadow = boxes.empty() ? nullptr : shadowOf(view))
    for (const Box &box : boxes)
      shadow->set(box, defined);
}

void Taint::define(const View &view) {
  boxes.clear();
  appendBitBoxes(view, boxes);
  set(view, boxes, true);
}

Elements Taint::undefinedElements(const View &view) {
  boxes.clear();
  appendBitBoxes(view, boxes);
  if (isDefined(view, boxes))
    return {};
  const Shadow &shadow = *shadowOf(view);
  const int64_t bits = view.elementBits();
  const int64_t length = rowLength(view);
  const int64_t stride = rowStride(view);
  Elements elements;
  for (int64_t first = 0, count = view.elementCount(); first < count; first += length) {
    auto add = [&](int64_t begin, int64_t end) {
      if (!elements.empty() && elements.back().end > first && elements.back().end >= first + begin)
        elements.back().end = first + end;
      else
        elements.push_back({first + begin, first + end});
    };
    const int64_t start = bitOf(view, offsetOfElement(view, first));
    if (stride == 1) {
      const int64_t end = start + length * bits;
      for (Range run = shadow.firstUndefined({start, end}); run.begin < end;
           run = shadow.firstUndefined({run.end, end}))
        add((run.begin - start) / bits, (run.end - start + bits - 1) / bits);
      continue;
    }
    const int64_t step = stride == 0 ? length : 1;
    for (int64_t index = 0; index < length; index += step)
      if (int64_t at = start + index * stride * bits; !shadow.isDefined(Range{at, at + bits}))
        add(index, index + step);
  }
  return elements;
}

void Taint::undefine(const View &view, const Elements &elements, const Site &site,
                     const TaintSource &source) {
  if (elements.empty())
    return;
  if (view.space == Space::GM && buffers.find(view.value)->isUsers) {
    Range bytes = firstBytes(view, elements);
    return report(
        site,
        concat("uninitialized data reaches an output: ", findings.opName(*site.instruction),
               " writes it to ", describeBytes(bytes.begin, bytes.end), " of ",
               findings.bufferName(view.buffer)),
        source);
  }
  Shadow *shadow = shadowOf(view);
  if (!shadow)
    return;
  sources.insert_or_assign(keyOf(view), source);
  const int64_t bits = view.elementBits();
  const int64_t stride = rowStride(view);
  for (Range range : elements) {
    const int64_t start = bitOf(view, offsetOfElement(view, range.begin));
    const int64_t count = stride == 0 ? 1 : range.end - range.begin;
    const int64_t step = stride == 1 ? count : 1;
    for (int64_t index = 0; index < count; index += step) {
      int64_t at = start + index * stride * bits;
      shadow->set(Range{at, at + step * bits}, false);
    }
  }
}

uint64_t Taint::keyOf(const View &view) {
  return view.space == Space::GM ? buffers.find(view.value)->address : view.buffer;
}

std::optional<TaintSource> Taint::knownSource(const View &view) {
  if (auto found = sources.find(keyOf(view)); found != sources.end())
    return found->second;
  return view.space == Space::GM ? buffers.find(view.value)->source : std::nullopt;
}

TaintSource Taint::sourceOf(const View &view, const Elements &elements, const Site &site) {
  if (std::optional<TaintSource> known = knownSource(view))
    return *known;
  return {site, view.space, view.buffer, firstBytes(view, elements)};
}

bool Taint::load(const View &view, const Site &site) {
  const Shadow *shadow = shadowOf(view);
  const int64_t at = bitOf(view, view.offset);
  if (!shadow || shadow->isDefined(Range{at, at + view.elementBits()}))
    return true;
  registers = sourceOf(view, {{0, 1}}, site);
  return false;
}

void Taint::reportRegister(const Site &site, std::string_view use) {
  report(site, concat("uninitialized data decides ", use), registers);
}

void Taint::checkResult(const View &view, unsigned index, const Site &site) {
  Elements elements = undefinedElements(view);
  if (elements.empty())
    return;
  Finding *finding = findings.add(site, {.kind = FindingKind::Uninitialized, .variant = index + 1});
  if (!finding)
    return;
  Range bytes = firstBytes(view, elements);
  finding->message = concat("uninitialized data reaches an output: result ", index,
                            " has no defined value in ", describeBytes(bytes.begin, bytes.end));
  finding->notes = {findings.note(site, "returned")};
  if (std::optional<TaintSource> source = knownSource(view))
    return explain(*finding, *source);
  if (view.buffer < findings.program.buffers.size())
    finding->notes.push_back(findings.note(findings.program.buffers[view.buffer].origin,
                                           "allocated here; nothing writes those bytes"));
  finding->fix = "write every element of the result";
}

void Taint::report(const Site &site, std::string message,
                   const std::optional<TaintSource> &source) {
  Finding *finding = findings.add(site, {FindingKind::Uninitialized});
  if (!finding)
    return;
  finding->message = std::move(message);
  finding->notes = {findings.note(site, "used")};
  if (source)
    explain(*finding, *source);
}

void Taint::explain(Finding &finding, const TaintSource &source) const {
  const std::string name = findings.bufferName(source.buffer);
  const uint32_t origin = source.site.instruction->origin;
  finding.notes.push_back(findings.note(
      origin, concat("it comes from ", describeBytes(source.bytes.begin, source.bytes.end), " of ",
                     source.space, " buffer ", name, ", which nothing had written when ",
                     findings.opName(*source.site.instruction), " read them here on ",
                     findings.describe(source.site))));
  finding.fix = concat("write ", name, " before ", findings.lineOf(origin),
                       source.space == Space::UB ? ", as hivm.hir.vbrc of a constant does"
                       : source.space == Space::L0C
                           ? ", by a true init condition on the first hivm.hir.mmadL1"
                           : "",
                       ", or narrow the views to the part that is written");
}

} // namespace foothill::checker
