// Random kernels, synchronised after every op and then thinned out, before the checker and the
// oracle. FOOTHILL_ORACLE_CASES sets how many.
#include "tests/simulator/checker/Oracle.h"
#include "tests/support/TestRun.h"

#include <gtest/gtest.h>

#include <random>

namespace foothill {
namespace {

constexpr int64_t gmElements = 16384;

/// A view of the one buffer in its space. It may move with the iteration, and in GM with the core.
struct Place {
  Space space;
  DType type;
  int64_t offset = 0;
  std::vector<int64_t> sizes;
  std::vector<int64_t> strides;
  int64_t perIteration = 0;
  int64_t perCore = 0;

  std::set<int64_t> bytes(int64_t iteration, int64_t core) const {
    std::set<int64_t> elements{offset + iteration * perIteration + core * perCore};
    for (size_t axis = 0; axis < sizes.size(); ++axis)
      for (int64_t first : std::set(elements))
        for (int64_t index = 1; index < sizes[axis]; ++index)
          elements.insert(first + index * strides[axis]);
    std::set<int64_t> result;
    for (int64_t element : elements)
      for (unsigned byte = 0; byte < byteWidth(type); ++byte)
        result.insert(element * byteWidth(type) + byte);
    return result;
  }
};

struct Op {
  Opcode opcode;
  Pipe pipe;
  std::vector<Place> inputs;
  std::vector<Place> outputs;
  Modes modes;
  int64_t id = 0;
  uint32_t origin = noIndex;
};

class RandomKernel {
public:
  explicit RandomKernel(unsigned seed) : random(seed) {
    blocks = 1 + pick(2) * pick(3);
    subBlocks = 1 + (pick(3) == 0);
    trips = 1 + pick(3);
    hasCube = pick(4) == 0;
    const bool isAlone = blocks == 1 && subBlocks == 1 && !hasCube;
    deletionOdds = 4 + pick(40);
    pitch = 6 + pick(6);
    // With no synchronisation at all, the accesses of a loop merge in the checker.
    if (pick(4) == 0) {
      trips += 2;
      perCore = 1024;
      for (int64_t count = 1 + pick(2); count > 0; --count)
        vectorOps.push_back(vectorOp());
      return;
    }
    for (int phase = 0; phase < 2; ++phase) {
      // Cores share bytes only across phases, unless the spacing is too tight.
      perCore = isAlone ? 0 : pick(6) == 0 ? pick(40) : 1024;
      shift = phase * pick(2) * 1024;
      addWork(CoreKind::Vector);
      if (hasCube)
        addWork(CoreKind::Cube);
      joinCores(4 * phase);
    }
    if (pick(12) == 0 && !vectorOps.empty())
      vectorOps.erase(vectorOps.begin() + pick(vectorOps.size()));
  }

  Program build() {
    ProgramBuilder program;
    program.buffer("%g", DType::I32, {gmElements});
    emit(program.vector(subBlocks), vectorOps, false);
    if (hasCube)
      emit(program.cube(), cubeOps, true);
    return program.finish(blocks);
  }

  std::vector<oracle::Trace> traces() const {
    std::vector<oracle::Trace> result;
    for (unsigned block = 0; block < blocks; ++block)
      for (unsigned core = 0; core < subBlocks + hasCube; ++core) {
        const bool isCube = core == subBlocks;
        result.push_back({block, isCube ? CoreKind::Cube : CoreKind::Vector, {}});
        for (int64_t trip = 0; trip < trips; ++trip)
          for (const Op &op : isCube ? cubeOps : vectorOps)
            trace(op, trip, 3 * block + (isCube ? 2 : core), result.back().events);
      }
    return result;
  }

private:
  int64_t pick(int64_t bound) { return random() % bound; }
  bool keep() { return pick(deletionOdds) != 0; }

  Place strided(Space space, const std::vector<int64_t> &sizes) {
    Place place{space, DType::I32, 0, sizes};
    const int64_t step = pick(4) == 0 ? 2 : 1;
    place.strides = {pick(3) ? pitch + 2 : 8 + pick(5), step};
    if (pick(6) == 0)
      place.strides[0] *= -1;
    place.offset = 48 + pick(40);
    if (space == Space::GM) {
      place.offset += shift;
      place.perCore = perCore;
    }
    place.perIteration = pick(2) * (pick(2) ? sizes[1] : pick(20));
    return place;
  }

  Op vectorOp() {
    const std::vector<int64_t> sizes{1 + pick(4), 1 + pick(4)};
    const Place element{Space::UB, DType::I32, 48 + pick(48)};
    switch (pick(8)) {
    case 0:
    case 1:
      return {Opcode::Move, Pipe::MTE2, {strided(Space::GM, sizes)}, {strided(Space::UB, sizes)}};
    case 2:
    case 3:
      return {Opcode::Move,
              Pipe::MTE3,
              {strided(Space::UB, sizes)},
              {strided(Space::GM, sizes)},
              pick(3) == 0 ? Modes{.function = Function::Add, .atomic = true} : Modes{}};
    case 4:
      return {Opcode::ScalarLoad, Pipe::S, {element}, {}};
    case 5:
      return {Opcode::ScalarStore, Pipe::S, {}, {element}};
    case 6: {
      const Place both = strided(Space::UB, sizes);
      return {Opcode::Elementwise, Pipe::V, {both, both}, {both}, {.function = Function::Add}};
    }
    default:
      return {Opcode::Elementwise,
              Pipe::V,
              {strided(Space::UB, sizes), strided(Space::UB, sizes)},
              {strided(Space::UB, sizes)},
              {.function = Function::Add}};
    }
  }

  Op cubeOp() {
    auto fractal = [&](Space space, DType type) {
      return Place{space, type, 256 * pick(2), {1, 1, 16, 16}, {256, 256, 16, 1}};
    };
    const std::vector<int64_t> sizes{1 + pick(4), 1 + pick(4)};
    switch (pick(3)) {
    case 0:
      return {Opcode::Move, Pipe::MTE2, {strided(Space::GM, sizes)}, {strided(Space::L1, sizes)}};
    case 1:
      return {Opcode::Mmad,
              Pipe::M,
              {fractal(Space::L1, DType::I8), fractal(Space::L1, DType::I8)},
              {fractal(Space::L0C, DType::I32)}};
    default:
      return {Opcode::Fixpipe,
              Pipe::FIX,
              {fractal(Space::L0C, DType::I32)},
              {strided(Space::GM, sizes)}};
    }
  }

  /// Orders all earlier work before `next`, through the op before it, unless that is deleted.
  void addOrdered(std::vector<Op> &ops, const Op &next) {
    const Pipe to = next.opcode == Opcode::Mmad ? Pipe::MTE1 : next.pipe;
    const Pipe from =
        ops.empty() || unitOf(ops.back().opcode) == Unit::Sync ? Pipe::All : ops.back().pipe;
    const Modes modes{.from = from, .to = to};
    const Op set{Opcode::SetFlag, from, {}, {}, modes, pick(8)};
    const Op wait{Opcode::WaitFlag, to, {}, {}, modes, set.id};
    if (from == Pipe::All || (from == to && to == Pipe::S) || !keep())
      ops.push_back(next);
    else if (from == to)
      ops.insert(ops.end(), {{Opcode::Barrier, to, {}, {}, modes}, next});
    else if (pick(4) == 0 && (to != Pipe::S || pick(8) == 0))
      ops.insert(ops.end(),
                 {wait, next, set, {Opcode::Barrier, Pipe::All, {}, {}, {.from = Pipe::All}}});
    else
      ops.insert(ops.end(), {set, wait, next});
  }

  void addWork(CoreKind kind) {
    std::vector<Op> &ops = kind == CoreKind::Cube ? cubeOps : vectorOps;
    for (int64_t count = 2 + pick(5); count > 0; --count)
      addOrdered(ops, kind == CoreKind::Cube ? cubeOp() : vectorOp());
    if (keep())
      ops.push_back({Opcode::Barrier, Pipe::All, {}, {}, {.from = Pipe::All}});
  }

  void addCrossFlag(std::vector<Op> &senders, std::vector<Op> &receivers, SyncScope scope,
                    int64_t id) {
    if (!keep())
      return;
    const Pipe from = keep() ? Pipe::S : Pipe::MTE2;
    const Pipe to = keep() ? Pipe::S : Pipe::MTE2;
    senders.push_back({Opcode::CrossSet, from, {}, {}, {.from = from, .scope = scope}, id});
    receivers.push_back({Opcode::CrossWait, to, {}, {}, {.to = to, .scope = scope}, id});
  }

  void joinCores(int64_t id) {
    if (!hasCube)
      return addCrossFlag(vectorOps, vectorOps,
                          blocks > 1 ? SyncScope::AllBlocks : SyncScope::SubBlocks, id);
    addCrossFlag(vectorOps, cubeOps, SyncScope::Block, id);
    addCrossFlag(cubeOps, cubeOps, SyncScope::AllBlocks, id + 1);
    addCrossFlag(cubeOps, vectorOps, SyncScope::Block, id + 2);
  }

  void emit(RoutineBuilder &core, std::vector<Op> &ops, bool isCube) const {
    Operand first = core.scalar(Function::Mul, core.blockIndex(), 3);
    Operand number = core.scalar(Function::Add, first, isCube ? Number(2) : core.subBlockIndex());
    core.loop(0, trips, [&](Operand trip) {
      auto viewsOf = [&](const std::vector<Place> &places) {
        std::vector<Operand> views;
        for (const Place &place : places) {
          Operand moved =
              core.scalar(Function::Add, core.scalar(Function::Mul, trip, place.perIteration),
                          core.scalar(Function::Mul, number, place.perCore));
          views.push_back(core.view(place.space == Space::GM
                                        ? core.argument(0)
                                        : core.local("%l", place.space, place.type, 0, {512}),
                                    core.scalar(Function::Add, moved, place.offset),
                                    {place.sizes.begin(), place.sizes.end()},
                                    {place.strides.begin(), place.strides.end()}));
        }
        return views;
      };
      for (Op &op : ops) {
        std::vector<Operand> inputs = viewsOf(op.inputs);
        std::vector<Operand> outputs = viewsOf(op.outputs);
        if (unitOf(op.opcode) == Unit::Sync && op.opcode != Opcode::Barrier)
          inputs = {core.constant(op.id)};
        if (op.opcode == Opcode::ScalarStore)
          inputs = {core.constant(7, DType::I32)};
        if (op.opcode == Opcode::ScalarLoad)
          outputs = {core.newRegister(DType::I32)};
        if (op.opcode == Opcode::Mmad)
          inputs.insert(inputs.end(), {core.constant(1), core.constant(16), core.constant(16),
                                       core.constant(16)});
        op.origin = core.emit(op.opcode, inputs, outputs, op.modes).origin;
      }
    });
  }

  static void trace(const Op &op, int64_t trip, int64_t core, std::vector<oracle::Event> &events) {
    const bool isProduct = op.opcode == Opcode::Mmad;
    events.push_back({op.opcode, isProduct ? Pipe::MTE1 : op.pipe, op.modes, op.id, op.origin});
    for (const Place &place : op.inputs)
      events.back().touches.push_back({place.space, place.bytes(trip, core)});
    if (isProduct)
      events.push_back({op.opcode, op.pipe, op.modes, op.id, op.origin, {}, true});
    for (const Place &place : op.outputs)
      events.back().touches.push_back({place.space, place.bytes(trip, core), true});
  }

  std::mt19937 random;
  unsigned blocks;
  unsigned subBlocks;
  bool hasCube;
  int64_t trips;
  int64_t deletionOdds;
  int64_t pitch;
  int64_t perCore = 0;
  int64_t shift = 0;
  std::vector<Op> vectorOps;
  std::vector<Op> cubeOps;
};

TestRun runKernel(const Program &program, const Target &target, SimulationOptions options) {
  TestRun test(program, target);
  std::iota(test.data<int32_t>(0).begin(), test.data<int32_t>(0).end(), 0);
  options.timing = false;
  test.run(options);
  return test;
}

TEST(Oracle, AgreesWithTheChecker) {
  const char *asked = std::getenv("FOOTHILL_ORACLE_CASES");
  const unsigned cases = asked ? std::stoul(asked) : 400;
  unsigned deadlocked = 0;
  unsigned racy = 0;
  unsigned sound = 0;
  unsigned exposed = 0;
  for (unsigned seed = 0; seed < cases; ++seed) {
    const Target &target = seed % 3 == 0 ? ascend950() : ascend910();
    RandomKernel kernel(seed);
    const Program program = kernel.build();
    const oracle::Verdict verdict = oracle::judge(kernel.traces(), target.sync);
    const TestRun checked = runKernel(program, target, {});
    SCOPED_TRACE("seed " + std::to_string(seed));
    ASSERT_FALSE(checked.errors().contains(FindingKind::OutOfBounds)) << checked.text();
    ASSERT_EQ(checked.errors().contains(FindingKind::Deadlock), verdict.deadlock) << checked.text();
    deadlocked += verdict.deadlock;
    // Which set a wait takes is undefined on a flag that is set twice.
    if (verdict.deadlock || checked.errors().contains(FindingKind::FlagMisuse))
      continue;
    ASSERT_EQ(checked.errors().contains(FindingKind::Race), !verdict.races.empty())
        << checked.text();
    for (const Finding &finding : checked.findings())
      if (finding.kind == FindingKind::Race)
        ASSERT_TRUE(verdict.races.contains({finding.notes[0].origin, finding.notes[1].origin}))
            << finding.message;

    bool differs = false;
    for (Schedule schedule : {Schedule::Late, Schedule::Random})
      differs |= runKernel(program, target, {.schedule = schedule, .seed = seed}).buffers !=
                 checked.buffers;
    ASSERT_FALSE(differs && verdict.races.empty());
    racy += !verdict.races.empty();
    sound += verdict.races.empty();
    exposed += differs;
  }
  std::printf("%u cases: %u deadlock, %u race (%u with a wrong value), %u are clean\n", cases,
              deadlocked, racy, exposed, sound);
  EXPECT_GT(deadlocked, cases / 100);
  EXPECT_GT(exposed, cases / 20);
  EXPECT_GT(sound, cases / 5);
}

} // namespace
} // namespace foothill
