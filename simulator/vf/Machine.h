// The vector functions of a run, as its cores see them.
#pragma once

#include "simulator/checker/Taint.h"
#include "simulator/vf/Plan.h"

#include <atomic>
#include <mutex>

namespace foothill::vf {

/// A function with its buffers' places and the parameters that steer it. All calls that agree in
/// those share one, on any core and thread, and so are planned and timed once.
class Call {
public:
  Call(const Decoded &function, const Issued &issued, std::vector<Window> windows,
       std::atomic<size_t> &cachedEvents);

  const Cost &cost();
  const Plan &plan();

  /// Reports what is wrong with it whatever the data.
  void check(const Issued &issued, const checker::Site &site, checker::Findings &findings);
  /// Gives it its effect on UB, if there are values, and on `taint`, if that is not null.
  void run(const Issued &issued, const checker::Site &site, bool hasValues, checker::Taint *taint,
           checker::UndefinedRegisters registers, checker::Findings &findings);

private:
  const Decoded &function;
  std::vector<uint64_t> parameters; ///< Of the first such call.
  std::vector<Window> windows;
  size_t inputs;
  std::atomic<size_t> &cachedEvents;
  std::mutex mutex;
  std::optional<Cost> knownCost;
  std::optional<Plan> knownPlan;
};

class Machine {
public:
  /// Throws InputError if the target cannot run one of the functions.
  Machine(const Program &program, std::span<const execute::DecodedRoutine> routines,
          const Target &target);

  /// Safe on any thread.
  std::shared_ptr<Call> callOf(const Issued &issued);

private:
  std::vector<Decoded> functions;
  std::mutex mutex;
  std::map<std::vector<int64_t>, std::shared_ptr<Call>> calls;
  std::atomic<size_t> cachedEvents = 0;
};

void report(const Fault &fault, const Decoded &function, const Issued &issued,
            const checker::Site &site, checker::Findings &findings);

} // namespace foothill::vf
