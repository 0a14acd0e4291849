// What can be told about a vector function before it is called, and the run of its scalar routine.
#pragma once

#include "models/Cost.h"
#include "models/vf/Parameters.h"
#include "simulator/execute/ScalarUnit.h"
#include "simulator/functional/Kernels.h"
#include "simulator/program/VectorSteps.h"

namespace foothill::vf {

/// A bit for each register.
using RegisterSet = uint64_t;
static_assert(registerCount <= 64);

/// What a function's routine hands to each slot, in order.
struct Supplies {
  std::vector<std::vector<int64_t>> values;
  std::vector<bool> undefined;
};

struct DecodedStep {
  /// `mappedLane` of each lane up to the last that has one. It is -1 past the end of a source.
  std::vector<int> map;
  bool isStraight = false; ///< Whether the map gives each lane itself.
  unsigned wholeBytes = 0; ///< Of a Load or a Store of a register as it is; otherwise 0.
  /// If the step is nothing else: a function of registers of f32, and maybe one of its result.
  functional::FunctionKernel first = nullptr;
  functional::FunctionKernel second = nullptr;
  InstructionTiming timing;
  // For a loop.
  bool isInnermost = true;
  RegisterSet liveIn = 0; ///< What a trip may read before it writes it.
  RegisterSet written = 0;
};

class Decoded {
public:
  /// Throws InputError if the target lacks one of the instructions.
  Decoded(const Program &program, const Code &code, const execute::DecodedRoutine &routine,
          const Target &target);

  /// Runs the routine. Loops make at most `mostTrips`, though their slots get the whole count.
  Supplies supply(std::span<const uint64_t> parameters, const std::vector<bool> &undefined = {},
                  int64_t mostTrips = INT64_MAX) const;
  /// Of one launch. The work that this takes does not grow with the trips of a regular function.
  Cost cost(std::span<const uint64_t> parameters) const;

  /// Whether a parameter can decide an address, a count of trips or a tail mask.
  bool steers(size_t parameter) const {
    return routine.facts.steers[routine.routine.parameters[parameter]];
  }
  /// Throws InputError, located at the function.
  [[noreturn]] void refuse(const std::string &reason) const;
  /// The value that a step takes from a slot when it runs for the `position`-th time.
  int64_t supplied(const Supplies &supplies, uint32_t slot, size_t position) const;

  /// A launch may run this many steps, which is hundreds of passes over all of UB.
  static constexpr size_t mostSteps = 1 << 21;

  const Program &program;
  const Code &code;
  const execute::DecodedRoutine &routine;
  const Target &target;
  std::vector<DecodedStep> steps;
  /// For each slot, the parameter that it is given unchanged, if one is and does not steer.
  std::vector<uint32_t> parameterOf;
  /// For each slot, whether a parameter that does not steer can reach it.
  std::vector<bool> holdsData;
  /// Whether the routine computes on a parameter that does not steer.
  bool computesData = false;
  /// Whether each loop makes as many trips every time that one launch enters it.
  bool isRegular = true;

private:
  void decodeRoutine();
  void findDataSlots();
  void decodeStep(const Step &step, DecodedStep &decoded) const;
  /// Adds what some steps read and write to `loop`, given the registers that are surely written.
  void decodeBody(size_t begin, size_t end, RegisterSet killed, DecodedStep &loop) const;
};

} // namespace foothill::vf
