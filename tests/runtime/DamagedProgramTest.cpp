// Whatever passes verifyProgram must run to a report or an InputError, and never crash or hang.
#include "runtime/Arguments.h"
#include "runtime/Launch.h"
#include "simulator/program/Verify.h"
#include "tests/support/ProgramBuilder.h"

#include <gtest/gtest.h>
#include <random>

namespace foothill {
namespace {

void addVectorWork(RoutineBuilder &core, unsigned x) {
  using enum Function;
  Operand tile = core.local("%tile", Space::UB, DType::F16, 0, {16, 16});
  Operand other = core.local("%other", Space::UB, DType::F16, 1024, {16, 16});
  Operand indices = core.local("%indices", Space::UB, DType::I32, 2048, {16, 16});
  Operand mask = core.local("%mask", Space::UB, DType::I1, 4096, {16, 16});
  core.loop(0, 2, [&](const Operand &) {
    core.move(core.argument(x), tile);
    core.sync(Pipe::MTE2, Pipe::V);
    core.elementwise(Lt, {tile, core.constant(0, DType::F16)}, mask);
    core.elementwise(Select, {mask, tile, tile}, other).scratch = {indices};
    core.emit(Opcode::Arange, {core.constant(0), core.constant(0), core.constant(1)}, {indices});
    core.emit(Opcode::Gather, {tile, indices}, {other}, {.axis = 1});
    core.emit(Opcode::Scan, {other}, {tile}, {.function = Add, .axis = 1});
    core.emit(Opcode::Sort, {tile}, {other, indices}, {.axis = 1});
    core.emit(Opcode::Reduce, {other},
              {core.slice(tile, {0, 0}, {16, 1}), core.slice(indices, {0, 0}, {16, 1})},
              {.function = Max});
    core.barrier(Pipe::All);
    core.scalarStore(core.scalarLoad(tile, 0), tile, 1);
    core.move(tile, core.argument(x)).modes = {.function = Add, .atomic = true};
  });
  core.emit(Opcode::Print, {tile, core.blockIndex()}, {}).text = "tile";
  core.crossSet(Pipe::MTE3, 0);
}

void addCubeWork(RoutineBuilder &core, unsigned x) {
  Operand input = core.local("%input", Space::L1, DType::F16, 0, {1, 1, 16, 16});
  Operand product = core.local("%product", Space::L0C, DType::F32, 0, {1, 1, 16, 16});
  core.crossWait(Pipe::MTE2, 0);
  core.emit(Opcode::Nd2Nz, {core.argument(x)}, {input});
  core.mmad(input, input, product, 1, 16, 16, 16);
  core.emit(Opcode::Fixpipe, {product}, {core.argument(x)});
  core.emit(Opcode::Nz2Nd, {input}, {core.argument(x)});
}

Program everyKindOfWork() {
  ProgramBuilder builder;
  unsigned x = builder.buffer("%x", DType::F16, {16, 16});
  addVectorWork(builder.vector(2), x);
  addCubeWork(builder.cube(), x);
  return builder.finish(2);
}

class Damager {
public:
  explicit Damager(uint64_t seed) : random(seed) {}

  void damage(Program &program) {
    Routine &routine = program.routines[random() % 8 == 0 ? 0 : 1 + random() % 2];
    Instruction &instruction = any(routine.code);
    Modes &modes = instruction.modes;
    std::vector<Operand> &operands = random() % 2 ? instruction.inputs : instruction.outputs;
    switch (random() % 8) {
    case 0:
      return change(instruction.opcode);
    case 1:
      change(modes.function), change(modes.from), change(modes.to), change(modes.scope);
      return;
    case 2:
      for (bool *flag : {&modes.atomic, &modes.reverse, &modes.transposeA, &modes.unitFlag})
        *flag = random() % 2;
      modes.axis = random() % 3;
      instruction.target = random() % routine.code.size();
      return;
    case 3:
    case 4:
      if (!operands.empty())
        damage(any(operands), routine);
      return;
    default:
      any(routine.registers) = awkwardNumber();
    }
  }

private:
  void damage(Operand &operand, Routine &routine) {
    if (unsigned choice = random() % 3; choice == 0)
      change(operand.space);
    else if (choice == 1)
      change(operand.type);
    else if (const Instruction &other = any(routine.code); !other.inputs.empty())
      operand = other.inputs[0];
  }

  uint64_t awkwardNumber() {
    uint64_t magnitude =
        random() % 2 ? random() % 20 : (uint64_t{1} << random() % 64) - random() % 2;
    return random() % 4 == 0 ? -magnitude : magnitude;
  }

  template <typename T>
  T &any(std::vector<T> &items) {
    return items[random() % items.size()];
  }

  template <NamedEnum E>
  void change(E &value) {
    value = static_cast<E>(random() % enumCount<E>);
  }

  std::mt19937_64 random;
};

// --gtest_repeat=N --gtest_shuffle gives each repeat other cases.
TEST(DamagedProgram, IsRefusedOrRunsToAReport) {
  constexpr unsigned cases = 1000;
  const Target target = loadTarget(defaultTargetName);
  const Program whole = everyKindOfWork();
  auto run = [&](const Program &program, uint64_t seed) {
    verifyProgram(program);
    SimulationOptions options{.values = seed % 7 != 0,
                              .check = seed % 5 != 0,
                              .warnRedundantSync = seed % 4 == 0,
                              .schedule = static_cast<Schedule>(seed % 3),
                              .maxInstructions = 2000};
    launch(program, target, bindArguments(program, {}, {}).values, {}, options);
  };
  ASSERT_NO_THROW(run(whole, 1));

  uint64_t first =
      GTEST_FLAG_GET(shuffle) ? testing::UnitTest::GetInstance()->random_seed() * cases : 0;
  unsigned refused = 0;
  for (uint64_t seed = first; seed < first + cases; ++seed) {
    Program program = whole;
    Damager damager(seed);
    for (uint64_t count = 0; count <= seed % 4; ++count)
      damager.damage(program);
    try {
      run(program, seed);
    } catch (const InputError &) {
      ++refused;
    }
  }
  EXPECT_GT(refused, cases / 10);
  EXPECT_LT(refused, cases * 9 / 10);
}

} // namespace
} // namespace foothill
