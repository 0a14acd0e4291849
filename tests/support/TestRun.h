// Runs a Program that ProgramBuilder made, on buffers that it owns.
#pragma once

#include "simulator/execute/Simulate.h"
#include "simulator/program/Verify.h"
#include "simulator/report/Terminal.h"
#include "tests/support/ProgramBuilder.h"

#include <functional>
#include <numeric>
#include <set>
#include <sstream>

namespace foothill {

inline const Target &ascend910() {
  static const Target target = loadTarget("Ascend910B1");
  return target;
}

inline const Target &ascend950() {
  static const Target target = loadTarget("Ascend950PR_9599");
  return target;
}

using Kinds = std::set<FindingKind>;

class TestRun {
public:
  /// Buffers start as zeros, and scalars as 0.
  explicit TestRun(Program built, const Target &target = ascend910())
      : program(std::move(built)), target(target) {
    verifyProgram(program);
    for (const Parameter &parameter : program.parameters) {
      const int64_t bytes = std::accumulate(parameter.shape.begin(), parameter.shape.end(),
                                            int64_t{byteWidth(parameter.type)}, std::multiplies());
      std::vector<std::byte> &buffer = buffers.emplace_back(bytes);
      arguments.push_back(parameter.isBuffer ? memory.adopt(buffer.data(), bytes).address : 0);
    }
  }

  template <typename T>
  std::span<T> data(unsigned argument) {
    return {reinterpret_cast<T *>(buffers[argument].data()), buffers[argument].size() / sizeof(T)};
  }

  TestRun &run(const SimulationOptions &options = {.timing = false}) {
    result = simulate(program, target, memory, hostParameters(program, arguments), options);
    return *this;
  }

  const std::vector<Finding> &findings() const { return result.report.findings; }

  Kinds errors() const {
    Kinds kinds;
    for (const Finding &finding : findings())
      if (finding.severity == Severity::Error)
        kinds.insert(finding.kind);
    return kinds;
  }

  /// The findings as a terminal shows them.
  std::string text() const {
    std::ostringstream out;
    for (const Finding &finding : findings())
      printFinding(out, finding);
    return out.str();
  }

  Program program;
  const Target &target;
  GlobalMemory memory;
  std::vector<std::vector<std::byte>> buffers;
  std::vector<uint64_t> arguments;
  SimulationResult result;
};

} // namespace foothill
