// The faults of a vector function, in words.

#include "simulator/vf/Machine.h"

namespace foothill::vf {
namespace {

std::string describeTrips(const std::vector<int64_t> &trips) {
  std::string text;
  for (int64_t trip : trips)
    text += concat(text.empty() ? ", in trip " : " and inner trip ", trip);
  return text;
}

FindingKind kindOf(Fault::Kind kind) {
  constexpr FindingKind kinds[] = {FindingKind::Race, FindingKind::OutOfBounds,
                                   FindingKind::Misaligned, FindingKind::Uninitialized};
  return kinds[static_cast<size_t>(kind)];
}

} // namespace

void report(const Fault &fault, const Decoded &function, const Issued &issued,
            const checker::Site &site, checker::Findings &findings) {
  const std::vector<Step> &steps = function.code.steps;
  // The checker's own variants of these kinds are small numbers.
  const unsigned variant = (fault.step + 1) << 16 | (fault.earlierStep & 0xFFFF);
  Finding *finding = findings.add(site, {.kind = kindOf(fault.kind), .variant = variant});
  if (!finding)
    return;
  auto opName = [&](const Step &step) {
    return step.origin == absent ? step.name : function.program.origins[step.origin].op;
  };
  auto noteOn = [&](const Step &step, const std::vector<int64_t> &trips) {
    return findings.note(step.origin,
                         concat(step.writes() ? "written" : "read", " here", describeTrips(trips)));
  };
  const Step &step = steps[fault.step];
  const View &view = step.writes() ? issued.outputs[step.view] : issued.inputs[step.view];
  const std::string access = concat(opName(step), step.writes() ? " writes " : " reads ");
  const std::string buffer = "UB buffer " + findings.bufferName(view.buffer);
  const std::string bytes =
      checker::describeBytes(fault.bits.begin >> 3, (fault.bits.end + 7) >> 3) + " of " + buffer;
  finding->notes = {noteOn(step, fault.trips)};

  switch (fault.kind) {
  case Fault::Kind::Unordered: {
    const Step &earlier = steps[fault.earlierStep];
    const unsigned barrier = barrierBetween(earlier, step);
    finding->message =
        concat(access, bytes, ", and may overtake ", opName(earlier), ", which ",
               earlier.writes() ? "writes" : "reads", " them earlier in the vector function");
    finding->notes.push_back(noteOn(earlier, fault.earlierTrips));
    finding->fix =
        concat("put `ave.hir.membar` of kind ", barrier, " (", barrierNames[barrier], ") after ",
               findings.lineOf(earlier.origin), " and before ", findings.lineOf(step.origin));
    break;
  }
  case Fault::Kind::OutOfBounds:
    finding->message =
        concat(access, bytes, ", which ",
               fault.bits.begin < 0 ? "starts at 0" : "has only " + counted(view.bytes, "byte"));
    finding->fix = step.isIndexed() ? "clamp the indices, or mask those lanes"
                                    : "mask the tail with ave.hir.plt, or enlarge the buffer";
    break;
  case Fault::Kind::Misaligned:
    finding->message = concat(access, buffer, " from byte ", fault.bits.begin >> 3,
                              ", at an address or a stride that is not a multiple of ",
                              divideUp(fault.bits.end - fault.bits.begin, 8));
    finding->fix = "pad the rows to multiples of 32 bytes";
    if (step.stride == absent)
      finding->fix += ", or mark the op with {ave.unaligned_ub_access = #ave.unaligned_ub_access}";
    break;
  case Fault::Kind::UndefinedAddress:
    finding->message = concat("uninitialized data decides an address of ", opName(step));
    finding->fix = "write the indices first, or mask those lanes";
    break;
  }
  finding->notes.push_back(findings.note(site, "called"));
}

} // namespace foothill::vf
