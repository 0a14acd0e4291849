#pragma once

#include "runtime/Arguments.h"
#include "tools/foothill/EarlyArguments.h"

namespace foothill::cli {

struct Outcome {
  std::vector<Tensor> arguments; ///< As the run left them.
  LaunchResult launched;
};

/// A compiled kernel, to be run once or on several sets of arguments.
class Runner {
public:
  explicit Runner(const Options &options, std::optional<std::string_view> text = std::nullopt)
      : options(options), source(options, text), early(options, source),
        program(source.compileToProgram()) {}

  /// Binds the arguments, simulates, and verifies if asked to.
  Outcome run(const ArgumentSpecs &specs, const std::vector<TimingObserver *> &observers = {});
  /// Runs another Program with the same parameters, for its findings alone.
  Report check(const Program &variant, const ArgumentSpecs &specs) const;

  const Options &options;
  Source source;
  EarlyArguments early;
  const Program program;

private:
  Verification verify(const std::vector<Tensor> &before, const Outcome &outcome);
};

/// A run as the reference takes it. `before` holds the arguments as they were.
SimulatedRun describeRun(const Program &program, const std::vector<Tensor> &before,
                         const Outcome &outcome, const Grid &grid, const Target &target);

/// After any error but a race, the reference could leave its buffers or never end.
bool isSafeToEvaluate(const Report &report);

/// Whether a report calls for exit status 1.
bool hasFailed(const Report &report);

/// Runs every combination of the values of `--sweep`, printing a line for each. Gives the last
/// run's report with the findings and the worst verification of all.
Report sweep(Runner &runner, const ArgumentSpecs &specs, std::ostream &out);

} // namespace foothill::cli
