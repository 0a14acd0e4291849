#include "simulator/checker/Placement.h"

namespace foothill::checker {
namespace {

std::string describeList(const std::array<int64_t, maxRank> &values, unsigned rank) {
  std::string text;
  for (unsigned axis = 0; axis < rank; ++axis)
    text += concat(axis == 0 ? "" : ", ", values[axis]);
  return "[" + text + "]";
}

void addBufferNote(Finding &finding, const View &view, const Findings &findings) {
  if (view.buffer >= findings.program.buffers.size())
    return;
  const Buffer &buffer = findings.program.buffers[view.buffer];
  if (buffer.origin != noIndex)
    finding.notes.push_back(
        findings.note(buffer.origin, findings.bufferName(view.buffer) + " is defined here"));
}

/// A misplaced buffer is one fault, however many ops use it.
Finding *addForBuffer(const View &view, Site site, Findings::Identity identity,
                      Findings &findings) {
  if (view.buffer != noIndex)
    site.instruction = nullptr;
  identity.variant = view.buffer;
  return findings.add(site, identity);
}

void reportMisaligned(const View &view, Severity severity, uint64_t address, unsigned alignment,
                      const Site &site, Findings &findings) {
  Finding *finding =
      severity == Severity::Error
          ? addForBuffer(view, site, {FindingKind::Misaligned}, findings)
          : findings.add(site, {FindingKind::Misaligned, nullptr, view.buffer, severity});
  if (!finding)
    return;
  const std::string buffer = concat(view.space, " buffer ", findings.bufferName(view.buffer));
  const std::string op = findings.opName(*site.instruction);
  finding->notes = {findings.note(site, "used")};
  if (severity == Severity::Warning) {
    finding->message =
        concat(op, " uses a view that starts at byte ", address - view.value, " of ", buffer,
               ", which is not a multiple of ", alignment, ", so it runs as slow scalar code");
    finding->fix =
        concat("pad the rows or the parts of the buffer to multiples of ", alignment, " bytes");
    return;
  }
  if (view.space == Space::GM) {
    finding->message = concat(op, " uses ", buffer, " at an address that is not a multiple of its ",
                              alignment, "-byte elements");
    finding->fix = concat("start the view on a multiple of ", alignment, " bytes");
  } else {
    finding->message = concat(op, " uses ", buffer, " at address ", address,
                              ", which is not a multiple of ", alignment);
    finding->fix =
        concat("place it at an aligned address that is free, such as ",
               address - address % alignment, " or ", address - address % alignment + alignment);
  }
  addBufferNote(*finding, view, findings);
}

} // namespace

void reportOutOfBounds(const View &view, bool isWrite, const GlobalBuffer *global, const Site &site,
                       Findings &findings) {
  const std::optional<Range> extent = extentOf(view);
  const bool isMisplaced =
      isOnChip(view.space) && extent && extent->begin >= 0 && extent->end <= view.bytes;
  Finding *finding =
      isMisplaced ? addForBuffer(view, site, {FindingKind::OutOfBounds}, findings)
                  : findings.add(site, {.kind = FindingKind::OutOfBounds, .variant = isWrite});
  if (!finding)
    return;
  const std::string op =
      concat(findings.opName(*site.instruction), isWrite ? " writes " : " reads ");
  const std::string buffer = concat(view.space, " buffer ", findings.bufferName(view.buffer));
  const auto address = static_cast<int64_t>(view.value);
  const auto capacity = static_cast<int64_t>(findings.target.memory(view.space).bytes);
  finding->fix = "clamp the view's sizes to what remains after its offset, or enlarge the buffer";
  if (!extent) {
    finding->message = concat(op, "a view of ", buffer, " whose extents are negative or absurd");
  } else if (view.space == Space::GM && !global) {
    finding->message = concat(op, buffer, " at an address that is in no allocation");
    finding->fix = "check how the pointer is computed, and that its buffer is not yet freed";
  } else if (global && isWrite && !global->writable) {
    finding->message = concat(op, "to another allocation than the one that ", buffer, " came from");
    finding->fix = "check how the pointer is computed";
  } else if (extent->begin < 0 || extent->end > view.bytes) {
    finding->message =
        concat(op, describeBytes(extent->begin, extent->end), " of ", buffer, ", which ",
               extent->begin < 0 ? "starts at 0" : "has only " + counted(view.bytes, "byte"));
  } else {
    finding->message =
        concat(op, buffer, " at address ", address, ", and ",
               address < 0 ? "so starts before " : "runs past the end of ", view.space,
               ", which has ", counted(capacity, "byte"), " on ", findings.target.name);
    finding->fix = view.bytes <= capacity ? concat("place the buffer at an address from 0 to ",
                                                   capacity - view.bytes, ", or use smaller tiles")
                                          : "use smaller tiles";
  }
  finding->notes = {findings.note(site, isWrite ? "written" : "read")};
  if (view.rank > 0)
    finding->notes[0].message += concat(
        "; the view has offset ", view.offset, ", sizes ", describeList(view.sizes, view.rank),
        " and strides ", describeList(view.strides, view.rank), " in ", view.type, " elements");
  addBufferNote(*finding, view, findings);
}

void reportSplitElements(const View &view, const Site &site, Findings &findings) {
  const unsigned alignment =
      view.space == Space::GM ? byteWidth(view.type) : findings.target.memory(view.space).alignment;
  reportMisaligned(view, Severity::Error, view.value, alignment, site, findings);
}

void checkAlignment(const Issued &issued, const Site &site, Findings &findings) {
  const bool isScalar = unitOf(issued.opcode()) == Unit::Scalar;
  auto isPadding = [&](const View &view) {
    return issued.opcode() == Opcode::Move && &view >= issued.outputs.data() &&
           &view < issued.outputs.data() + issued.outputs.size() && issued.outputs.size() > 1 &&
           !issued.inputs[&view - issued.outputs.data()].isView();
  };
  for (const View &view : operandsOf(issued)) {
    if (!view.isView() || (view.space == Space::GM && view.value % sizeof(uint64_t) == 0))
      continue;
    const unsigned alignment = isScalar || view.space == Space::GM
                                   ? byteWidth(view.type)
                                   : findings.target.memory(view.space).alignment;
    // A view that runs backwards starts, in memory, at its last element.
    int64_t first = view.offset;
    for (unsigned axis = 0; axis < view.rank; ++axis)
      first += std::min<int64_t>(view.strides[axis], 0) * (view.sizes[axis] - 1);
    // The halves of a split accumulator may meet within a fractal.
    if (issued.modes().dual && view.space == Space::L0C)
      first = 0;
    const uint64_t startBit = view.value * 8 + first * uint64_t{view.elementBits()};
    const bool baseAligned = (view.value & (alignment - 1)) == 0;
    if ((baseAligned && (startBit & (8 * alignment - 1)) == 0) || view.elementCount() == 0)
      continue;
    if (!baseAligned)
      reportMisaligned(view, Severity::Error, view.value, alignment, site, findings);
    else if (!isScalar && !isPadding(view))
      reportMisaligned(view, Severity::Warning, startBit / 8, alignment, site, findings);
  }
}

} // namespace foothill::checker
