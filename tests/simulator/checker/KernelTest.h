#pragma once

#include "tests/support/TestRun.h"

#include <gmock/gmock.h>

namespace foothill {

/// A kernel under construction, with two arguments of 1,024 f32 and three tiles of 64 in UB.
class KernelTest : public testing::Test {
protected:
  static inline const Kinds clean;
  static inline const Kinds race{FindingKind::Race};
  static inline const Kinds deadlock{FindingKind::Deadlock};
  static inline const Kinds misuse{FindingKind::FlagMisuse};
  static inline const Kinds outOfBounds{FindingKind::OutOfBounds};
  static inline const Kinds uninitialized{FindingKind::Uninitialized};

  struct Parts {
    ProgramBuilder program;
    unsigned xIndex = program.buffer("%x", DType::F32, {1024});
    unsigned yIndex = program.buffer("%y", DType::F32, {1024});
    RoutineBuilder &core = program.vector();
    Operand x = core.argument(xIndex);
    Operand y = core.argument(yIndex);
    Operand a = core.local("%a", Space::UB, DType::F32, 0, {64});
    Operand b = core.local("%b", Space::UB, DType::F32, 256, {64});
    Operand c = core.local("%c", Space::UB, DType::F32, 512, {64});

    /// The 64 elements of an argument from `64 * index`.
    Operand tile(const Operand &buffer, const Number &index = 0) {
      return core.slice(buffer, {core.scalar(Function::Mul, index, 64)}, {64});
    }
    void fill(const Operand &view, float value = 1) { core.move(core.constantF32(value), view); }
    void drain() { core.barrier(Pipe::All); }
  };

  /// Builds and runs a kernel, with x[i] = i. `last` then holds the run.
  Kinds check(const std::function<void(Parts &)> &build, unsigned blocks = 1,
              const Target &target = ascend910()) {
    Parts parts;
    build(parts);
    last.emplace(parts.program.finish(blocks), target);
    std::iota(last->data<float>(0).begin(), last->data<float>(0).end(), 0.0F);
    return last->run(options).errors();
  }

  const Finding &finding() const { return last->findings().at(0); }
  float y(size_t index) { return last->data<float>(1)[index]; }

  SimulationOptions options{.timing = false};
  std::optional<TestRun> last;
};

using testing::HasSubstr;

} // namespace foothill
