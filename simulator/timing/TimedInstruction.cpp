#include "simulator/timing/TimedInstruction.h"

#include "models/Cost.h"
#include "models/CostParameters.h"
#include "simulator/timing/VectorCostCache.h"

#include <algorithm>
#include <utility>

namespace foothill {
namespace {

using Kind = TimedInstruction::Kind;

Access accessOf(const View &view) {
  if (!view.isView())
    return {.type = view.type};
  return {view.space,
          view.type,
          view.value + view.offset * view.elementBits() / 8,
          {view.sizes.data(), view.rank},
          {view.strides.data(), view.rank}};
}

/// Splits one issued instruction into priced parts.
class PartWriter {
public:
  PartWriter(const Issued &issued, const Target &target, VectorCostCache &cache,
             std::vector<TimedInstruction> &stream)
      : issued(issued), target(target), costs(*target.costs), cache(cache), stream(stream),
        pendingCycles(issued.scalarSteps * costs.stepCycles) {}

  void write() {
    if (issued.modes().simt)
      return threadAccess();
    size_t before = stream.size();
    switch (unitOf(issued.opcode())) {
    case Unit::Scalar:
      scalar();
      break;
    case Unit::Sync:
      sync();
      break;
    case Unit::Vector:
      vector();
      break;
    case Unit::Mover:
      mover();
      break;
    case Unit::Cube:
      mmad();
      break;
    }
    if (stream.size() == before)
      add(Kind::Busy, Pipe::S, {});
  }

private:
  TimedInstruction &add(Kind kind, Pipe pipe, const Cost &cost) {
    unsigned pipeBit = 1u << static_cast<unsigned>(pipe);
    bool isCheap = pipe == Pipe::S || kind == Kind::Control;
    double issue =
        std::exchange(pendingCycles, 0) + (isCheap ? costs.stepCycles : costs.issueCycles);
    TimedInstruction &part = stream.emplace_back();
    part.instruction = issued.instruction;
    part.kind = kind;
    part.pipe = pipe;
    part.isFirstOnPipe = !(pipesUsed & pipeBit);
    part.issueCycles = issue;
    part.cycles = cost.cycles;
    part.latency = cost.latency;
    part.work = cost.work;
    pipesUsed |= pipeBit;
    return part;
  }

  void scalar() {
    Opcode opcode = issued.opcode();
    if (opcode == Opcode::Return || opcode == Opcode::FlushCache) {
      add(Kind::Control, Pipe::S, {});
    } else if (opcode == Opcode::ScalarLoad || opcode == Opcode::ScalarStore) {
      bool isLoad = opcode == Opcode::ScalarLoad;
      Access element = accessOf(isLoad ? issued.inputs[0] : issued.outputs[0]);
      Kind kind = isLoad ? Kind::Read : Kind::Write;
      add(element.space == Space::GM ? kind : Kind::Busy, Pipe::S, {costs.scalarAccessCycles})
          .gm = {element.address, byteWidth(element.type)};
    }
  }

  /// A warp runs an instruction of all its threads at once, and joins their neighbouring accesses.
  void threadAccess() {
    const bool isLoad = issued.opcode() == Opcode::ScalarLoad;
    const Access element = accessOf(isLoad ? issued.inputs[0] : issued.outputs[0]);
    const Kind kind = element.space != Space::GM ? Kind::Busy : isLoad ? Kind::Read : Kind::Write;
    const double cycles = (issued.scalarSteps + 1.0) / target.warpThreads;
    constexpr size_t reach = 16;
    for (size_t back = 1; back <= std::min(reach, stream.size()); ++back) {
      TimedInstruction &part = stream[stream.size() - back];
      if (!part.instruction->modes.simt)
        break;
      if (part.instruction != issued.instruction)
        continue;
      const uint64_t offset = element.address - part.gm.address;
      if (kind != Kind::Busy && offset > part.gm.rowBytes)
        break;
      part.gm.rowBytes = std::max(part.gm.rowBytes, offset + byteWidth(element.type));
      part.cycles += cycles;
      return;
    }
    stream.push_back({.instruction = issued.instruction,
                      .kind = kind,
                      .pipe = Pipe::V,
                      .cycles = float(cycles),
                      .gm = {element.address, byteWidth(element.type)}});
  }

  Pipe syncPipe() const {
    const Modes &modes = issued.modes();
    switch (issued.opcode()) {
    case Opcode::WaitFlag:
      return modes.to;
    case Opcode::CrossWait:
      return target.sync.crossWaitStopsIssue ? Pipe::S : modes.to;
    case Opcode::Lock:
    case Opcode::Unlock:
      return Pipe::S;
    default:
      return modes.from;
    }
  }

  void sync() {
    Pipe pipe = syncPipe();
    TimedInstruction &part = add(Kind::Control, pipe == Pipe::All ? Pipe::S : pipe, {});
    if (!issued.inputs.empty())
      part.id = issued.inputs[0].value;
    part.turn = issued.turn;
    if (!issued.outputs.empty())
      part.gm.address = accessOf(issued.outputs[0]).address;
  }

  void vector() {
    add(Kind::Busy, Pipe::V,
        issued.cost ? *issued.cost : cache.costOf(issued, [&] { return priceVector(); }));
  }

  Cost priceVector() const {
    std::array<Access, 3> inputs, outputs;
    auto convert = [](std::span<const View> views, std::array<Access, 3> &accesses) {
      size_t count = std::min(views.size(), accesses.size());
      std::transform(views.begin(), views.begin() + count, accesses.begin(), accessOf);
      return std::span(accesses).first(count);
    };
    return vectorCost(target, issued.opcode(), issued.modes().function, issued.modes().axis,
                      convert(issued.inputs, inputs), convert(issued.outputs, outputs));
  }

  void mover() {
    size_t pairs = issued.opcode() == Opcode::Move ? issued.outputs.size() : 1;
    for (size_t i = 0; i < pairs; ++i) {
      Access from = accessOf(issued.inputs[i]), to = accessOf(issued.outputs[i]);
      if (from.elementCount() <= 0 || to.elementCount() <= 0)
        continue;
      if (issued.pipes.write == Pipe::V && issued.opcode() == Opcode::Move)
        add(Kind::Busy, Pipe::V,
            vectorCost(target, Opcode::Move, Function::Copy, 0, {&from, 1}, {&to, 1}));
      else
        transfer(from, to);
    }
  }

  void transfer(const Access &from, const Access &to) {
    bool reads = from.space == Space::GM;
    const Access &gm = reads ? from : to, &onChip = reads ? to : from;
    // A fractal form may be padded far beyond the matrix that is moved.
    int64_t elements = from.space == Space::Register
                           ? to.elementCount()
                           : std::min(from.elementCount(), to.elementCount());
    Cost cost = transferCost(target, from.space, to.space,
                             divideUp(elements * from.elementBits(), 8), issued.opcode());
    // Each vector core has a port of its own for f32.
    if (issued.modes().dual && to.type == DType::F32)
      cost = {cost.cycles / 2, cost.latency, cost.work / 2};
    if (gm.space != Space::GM) {
      add(Kind::Busy, issued.pipes.write, cost).id = issued.inputs[0].value;
      return;
    }
    bool pairsUp = issued.opcode() == Opcode::Move && onChip.space != Space::Register;
    if (pairsUp && needsScalarCopy(target, gm, onChip))
      cost.cycles = std::max(cost.cycles, elements * costs.emulatedCycles);

    std::array operands{gm, onChip};
    LoopNest nest(std::span(operands).first(pairsUp ? 2 : 1));
    bool hasRuns = nest[0].strides[0] == 1 && (!pairsUp || nest[0].strides[1] == 1);
    unsigned rowLoop = hasRuns ? 1 : 0;
    int64_t width = byteWidth(gm.type);
    GmRows rows{gm.address, static_cast<uint64_t>((hasRuns ? nest[0].size : 1) * width)};
    for (unsigned i = 0; i < 2; ++i) {
      rows.counts[i] = nest[rowLoop + i].size;
      rows.strides[i] = nest[rowLoop + i].strides[0] * width;
    }
    // An engine runs two loops. The scalar unit runs the rest.
    int64_t parts = nest.trips(rowLoop + 2);
    Cost share{std::max(cost.cycles / parts, costs.transferCycles), 0, cost.work / parts};
    for (int64_t trip = 0; trip < parts; ++trip) {
      TimedInstruction &part = add(reads ? Kind::Read : Kind::Write, issued.pipes.write, share);
      part.id = issued.inputs[0].value;
      part.gm = rows;
      for (int64_t loop = rowLoop + 2, rest = trip; rest != 0; rest /= nest[loop++].size)
        part.gm.address += rest % nest[loop].size * nest[loop].strides[0] * width;
    }
  }

  void mmad() {
    // Extents are clamped to what L1 could hold, as a faulty program may give any value.
    auto extent = [&](unsigned input) {
      return std::min<int64_t>(issued.inputs[input].value, target.memory(Space::L1).bytes);
    };
    int64_t m = extent(3), k = extent(4), n = extent(5);
    if (m <= 0 || n <= 0)
      return;
    DType type = issued.inputs[0].type;
    if (issued.pipes.read == Pipe::M) {
      add(Kind::Busy, Pipe::M, mmadCost(target, type, issued.modes().hf32, m, k, n)).id =
          issued.outputs[0].value;
      return;
    }
    int64_t step = mmadPartDepth(target, type, m, n);
    for (int64_t done = 0; done < k; done += step) {
      int64_t depth = std::min(step, k - done);
      add(Kind::LoadL0, Pipe::MTE1, mmadLoadCost(target, type, m, depth, n));
      add(Kind::Multiply, Pipe::M, mmadCost(target, type, issued.modes().hf32, m, depth, n)).id =
          issued.outputs[0].value;
    }
  }

  const Issued &issued;
  const Target &target;
  const CostParameters &costs;
  VectorCostCache &cache;
  std::vector<TimedInstruction> &stream;
  double pendingCycles;
  unsigned pipesUsed = 0;
};

} // namespace

void appendTimed(const Issued &issued, const Target &target, VectorCostCache &cache,
                 std::vector<TimedInstruction> &stream) {
  PartWriter(issued, target, cache, stream).write();
}

} // namespace foothill
