// What follows from the fields of a vector function's steps.
#pragma once

#include "simulator/program/Program.h"

#include <iosfwd>

namespace foothill::vf {

/// The register whose lanes a step's map and mask go with: its result, or what it stores.
inline const Register &subjectOf(const Step &step) {
  return step.writes() ? step.sources.back() : step.result;
}

/// What a map gives lane i, or a negative number. Blocks count as if they lay side by side.
int mappedLane(const LaneMap &map, int lane);

/// Loads and stores, of vectors and of scalars, as bits of a set.
constexpr unsigned accessClass(bool isStore, bool isScalar) {
  return 1 << (isStore + 2 * isScalar);
}

/// A barrier holds the `later` accesses until the `earlier` ones are done.
struct BarrierClasses {
  unsigned earlier;
  unsigned later;
};
inline constexpr std::string_view barrierNames[] = {
    "VV_ALL", "VST_VLD", "VLD_VST", "VST_VST", "VS_ALL", "VST_LD", "VLD_ST", "VST_ST",
    "SV_ALL", "ST_VLD",  "LD_VST",  "ST_VST",  "SS_ALL", "ST_LD",  "LD_ST",  "ST_ST"};
BarrierClasses classesOf(unsigned barrier);
/// The narrowest barrier that orders two accesses, which are not both loads.
unsigned barrierBetween(const Step &earlier, const Step &later);

/// What is wrong with a function, or nothing if it can be run safely.
std::string findFault(const Program &program, const Code &code);

void printSteps(std::ostream &out, const Program &program, const Code &code);

} // namespace foothill::vf
