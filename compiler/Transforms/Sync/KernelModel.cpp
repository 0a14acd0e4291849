#include "compiler/Transforms/Sync/KernelModel.h"
#include "compiler/Dialect/HACC/TargetOf.h"
#include "compiler/Dialect/HIVM/HIVM.h"
#include "compiler/Dialect/HIVM/Instructions.h"
#include "compiler/Dialect/HIVM/VectorCalls.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;

namespace foothill::sync {
namespace {

/// The ids from here up belong to `sync_block`.
constexpr unsigned firstBarrierId = 10;
constexpr LaneSet firstCore = (1u << pipeCount) - 1;

bool hasUnitFlag(Operation *op) {
  ArrayAttr modes;
  llvm::TypeSwitch<Operation *>(op).Case<hivm::MmadL1Op, hivm::FixpipeOp>(
      [&](auto typed) { modes = typed.getUnitFlagModeAttr(); });
  return modes && !modes.empty() &&
         llvm::all_of(modes.getAsRange<hivm::UnitFlagAttr>(), [](auto mode) {
           return mode.getUnitFlag() >= hivm::UNIT_FLAG::ENABLED_WITHOUT_UPDATE;
         });
}

bool touches(Operation *op, Space space) {
  return llvm::any_of(op->getOperandTypes(),
                      [&](Type type) { return hivm::spaceOf(type) == space; });
}

/// A single element that is allocated in no memory lives in a register.
bool isVariable(Value memref) {
  auto type = dyn_cast<MemRefType>(memref.getType());
  return isa_and_present<memref::AllocOp, memref::AllocaOp>(memref.getDefiningOp()) &&
         !hivm::hasSpace(type) && type.hasStaticShape() && type.getNumElements() == 1;
}

bool isCubeWork(Operation *op) {
  return touchesBuffers(op) &&
         (touches(op, Space::L0C) || (touches(op, Space::L1) && !touches(op, Space::UB)) ||
          hivm::spaceOf(op->getOperand(0).getType()) == Space::L1);
}

/// Whether the results of an op may decide what the cube core does.
bool reachesCube(Operation *source) {
  auto isOnCube = [](Operation *op) { return WalkResult(failure(isCubeWork(op))); };
  SetVector<Operation *> affected;
  affected.insert(source);
  for (size_t i = 0; i < affected.size(); ++i) {
    Operation *op = affected[i];
    if (op->walk(isOnCube).wasInterrupted())
      return true;
    if (op->hasTrait<OpTrait::IsTerminator>() && !isa<func::ReturnOp>(op))
      affected.insert(op->getParentOp());
    // Whatever is inside it may set a variable.
    op->walk([&](memref::StoreOp store) {
      if (isVariable(store.getMemRef()))
        affected.insert(store.getMemRef().getDefiningOp());
    });
    affected.insert(op->user_begin(), op->user_end());
  }
  return false;
}

bool fillsBuffer(Operation *op) {
  return llvm::TypeSwitch<Operation *, bool>(op)
      .Case<hivm::LoadOp, hivm::ND2NZOp>([](auto load) { return load.getInitOutBuffer(); })
      .Default(false);
}

bool writesPastView(Operation *op) {
  return fillsBuffer(op) || llvm::TypeSwitch<Operation *, bool>(op)
                                .Case<hivm::LoadOp, hivm::CopyOp>([](auto move) {
                                  return move.getPadModeAttr() || move.getPadValue();
                                })
                                .Default(false);
}

} // namespace

std::optional<PipeUse> pipesUsedBy(Operation *op) {
  if (std::optional<PipeUse> pipes = hivm::pipesOf(op))
    return pipes;
  if (isa<hivm::ElementwiseOpInterface>(op))
    return PipeUse{Pipe::V, Pipe::V};
  if (isa<affine::AffineLoadOp, affine::AffineStoreOp>(op))
    return PipeUse{Pipe::S, Pipe::S};
  return std::nullopt;
}

KernelModel::KernelModel(func::FuncOp function, Between between)
    : function(function), between(between), integers(model.geometry),
      views(function, model.geometry, integers) {
  setRules(targetOf(function));
  addSequence(function.getBody());
}

void KernelModel::setRules(const Target &target) {
  Rules &rules = model.rules;
  if (between == Between::Cores) {
    rules.counterLimit = target.sync.crossFlagLimit;
    rules.sharedIds = (1u << target.sync.crossFlagIds) - 1;
    for (Lane lane = 0; lane < laneCount; ++lane) {
      rules.ordered[lane] = onSecondCore(lane) ? allLanes & ~firstCore : firstCore;
      if (target.sync.crossWaitStopsIssue || pipeOf(lane) == Pipe::S)
        rules.stalls[lane] = rules.ordered[lane];
    }
    return;
  }

  auto kind = function->getAttrOfType<hivm::TFuncCoreTypeAttr>(hivm::TFuncCoreTypeAttr::name);
  bool cubeOnly = kind && kind.getFuncCoreType() == hivm::TFuncCoreType::AIC;
  bool cube = cubeOnly, vector = false;
  function.walk([&](Operation *op) {
    cube |= isCubeWork(op);
    vector |=
        touchesBuffers(op) && !isCubeWork(op) && (touches(op, Space::UB) || hivm::runsInThread(op));
  });
  vector = !cube || (vector && !cubeOnly);
  // The device library uses the last id of a pair inside its routines.
  IdSet ids = (1u << (std::max(target.sync.flagIds, 1u) - 1)) - 1;
  for (Lane from = 0; from < pipeCount; ++from) {
    // The only work on M is a library routine, which has its own barriers.
    rules.ordered[from] =
        target.sync.ordersItself[from] || pipeOf(from) == Pipe::M ? only(from) : 0;
    for (Lane to = 0; to < pipeCount; ++to)
      if ((cube && target.hasFlag(CoreKind::Cube, pipeOf(from), pipeOf(to))) ||
          (vector && target.hasFlag(CoreKind::Vector, pipeOf(from), pipeOf(to))))
        rules.ids[from][to] = ids;
  }
  rules.stalls[laneOf(Pipe::S)] = firstCore;
}

int KernelModel::addSequence(Region &region) {
  int index = model.sequences.size();
  model.sequences.push_back({{}, integers.loopOf(region.getParentOp())});
  ops.emplace_back();
  for (Operation &op : region.getOps())
    addStep(index, &op);
  return index;
}

void KernelModel::addStep(int sequence, Operation *op) {
  Step step;
  step.given = readGiven(op);
  if (touchesBuffers(op)) {
    if (std::optional<PipeUse> pipes = pipesUsedBy(op))
      addAccesses(step, op, *pipes);
  } else {
    for (Region &region : op->getRegions())
      if (!region.empty())
        step.bodies.push_back(addSequence(region));
  }
  if (isLoop(op) && step.bodies.size() > 1) {
    int holder = model.sequences.size();
    model.sequences.push_back({{step}, integers.loopOf(op)});
    ops.push_back({op});
    armHolders.insert(holder);
    step.bodies = {holder};
  }
  // A callee has flags of its own.
  if (isa<func::CallOp>(op) && !hivm::isVectorCall(op))
    model.rules.lastingFlags = false;
  addOwnFlags(sequence, op, SyncKind::Wait);
  if (step.given || !step.accesses.empty() || !step.bodies.empty()) {
    model.sequences[sequence].steps.push_back(std::move(step));
    ops[sequence].push_back(op);
  }
  addOwnFlags(sequence, op, SyncKind::Set);
}

/// `mmadL1` can wait for its two factors and release them by itself. An id of -1 is no flag.
void KernelModel::addOwnFlags(int sequence, Operation *op, SyncKind kind) {
  auto mmad = dyn_cast<hivm::MmadL1Op>(op);
  if (!mmad || between == Between::Cores || mmad.getSyncRelatedArgs().size() < 4)
    return;
  bool sets = kind == SyncKind::Set;
  Lane from = laneOf(sets ? Pipe::MTE1 : Pipe::MTE2), to = laneOf(sets ? Pipe::MTE2 : Pipe::MTE1);
  for (Value id : mmad.getSyncRelatedArgs().slice(sets ? 2 : 0, 2)) {
    reserve(model.rules.ids[from][to], id);
    if (integers.boundsOf(id).low < 0)
      continue;
    model.sequences[sequence].steps.push_back({{}, {}, Given{kind, from, to, integers.of(id)}});
    ops[sequence].push_back(op);
  }
}

void KernelModel::addAccesses(Step &step, Operation *op, PipeUse pipes) {
  auto effects = dyn_cast<MemoryEffectOpInterface>(op);
  for (Value operand : op->getOperands()) {
    if (!isa<BaseMemRefType>(operand.getType()) || isa<hivm::DCCIOp>(op) || isVariable(operand))
      continue;
    bool writes = hivm::isVectorCall(op)
                      ? hivm::isWrittenByCall(op, operand)
                      : !effects || effects.getEffectOnValue<MemoryEffects::Write>(operand);
    // The scalar unit reaches GM by whole cache lines.
    bool cached = pipes.read == Pipe::S && hivm::spaceOf(operand.getType()) == Space::GM;
    addAccess(step, op, operand, writes ? pipes.write : pipes.read, writes,
              cached || (writes && writesPastView(op)));
  }
}

void KernelModel::addAccess(Step &step, Operation *op, Value memref, Pipe pipe, bool writes,
                            bool whole) {
  Space space = hivm::spaceOf(memref.getType());
  bool scalarInGM = pipe == Pipe::S && space == Space::GM;
  bool onVector = between == Between::Cores && pipe != Pipe::FIX && pipe != Pipe::MTE1 &&
                  (pipe == Pipe::V || scalarInGM || touches(op, Space::UB));
  for (int footprint : views.footprintsOf(memref, op, whole)) {
    step.accesses.push_back(
        {footprint, laneOf(pipe, onVector), writes, space == Space::L0C && hasUnitFlag(op)});
    // The cube half of a mixed kernel keeps its own copy of a scalar load that it depends on.
    if (onVector && scalarInGM && !writes && reachesCube(op))
      step.accesses.push_back({footprint, laneOf(pipe), false, false});
  }
}

void KernelModel::reserve(IdSet &ids, OpFoldResult id) {
  Bounds bounds = integers.boundsOf(id);
  for (int64_t number = std::max<int64_t>(bounds.low, 0);
       number <= std::min<int64_t>(bounds.high, 31); ++number)
    ids &= ~(1u << number);
}

std::optional<Given> KernelModel::readGiven(Operation *op) {
  Rules &rules = model.rules;
  if (between == Between::Cores) {
    llvm::TypeSwitch<Operation *>(op)
        .Case<hivm::SyncBlockSetOp, hivm::SyncBlockWaitOp>(
            [&](auto flag) { reserve(rules.sharedIds, flag.getId()); })
        .Case([&](hivm::SyncBlockOp barrier) {
          rules.sharedIds &= (1u << firstBarrierId) - 1;
          if (barrier.getFlagIdAttr())
            reserve(rules.sharedIds, barrier.getFlagIdAttr());
        });
    return std::nullopt;
  }

  auto idsOf = [&](Pipe from, Pipe to) -> IdSet & { return rules.ids[laneOf(from)][laneOf(to)]; };
  auto readFlag = [&](auto flag, SyncKind kind) -> std::optional<Given> {
    Pipe from = hivm::toPipe(flag.getSetPipe()).value_or(Pipe::All);
    Pipe to = hivm::toPipe(flag.getWaitPipe()).value_or(Pipe::All);
    if (from == Pipe::All || to == Pipe::All)
      return std::nullopt;
    reserve(idsOf(from, to), flag.getId());
    return Given{kind, laneOf(from), laneOf(to), integers.of(flag.getId())};
  };
  if (auto set = dyn_cast<hivm::SetFlagOp>(op))
    return readFlag(set, SyncKind::Set);
  if (auto wait = dyn_cast<hivm::WaitFlagOp>(op))
    return readFlag(wait, SyncKind::Wait);
  if (auto barrier = dyn_cast<hivm::PipeBarrierOp>(op))
    if (std::optional<Pipe> pipe = hivm::toPipe(barrier.getPipe()))
      return *pipe == Pipe::All ? Given{}
                                : Given{SyncKind::Barrier, laneOf(*pipe), laneOf(*pipe), {}};
  if (auto mmad = dyn_cast<hivm::MmadL1Op>(op)) {
    // It uses the first two ids from M to MTE1 itself, and those that it is given.
    if (touches(op, Space::L1))
      idsOf(Pipe::M, Pipe::MTE1) &= ~3u;
    for (auto [index, id] : llvm::enumerate(mmad.getSyncRelatedArgs()))
      if (index > 4)
        reserve(idsOf(Pipe::M, Pipe::MTE1), id);
  }
  return std::nullopt;
}

OpFoldResult KernelModel::buildId(OpBuilder &builder, Location location,
                                  const Insertion &insertion) {
  ArrayRef<unsigned> ids = insertion.ids;
  if (ids.size() == 1)
    return builder.getI64IntegerAttr(ids[0]);
  ImplicitLocOpBuilder at(location, builder);
  auto constant = [&](int64_t value) -> Value {
    return at.create<arith::ConstantIntOp>(value, 64);
  };
  Value slot = convertScalarToDtype(at, location, integers.materialize(insertion.rotor),
                                    at.getI64Type(), /*isUnsignedCast=*/true);
  if (ids.back() - ids.front() == ids.size() - 1)
    return at.createOrFold<arith::AddIOp>(slot, constant(ids[0]));
  Value id = constant(ids[0]);
  if (ids.size() == 2)
    return at.createOrFold<arith::AddIOp>(at.create<arith::MulIOp>(slot, constant(ids[1] - ids[0])),
                                          id);
  for (size_t i = 1; i < ids.size(); ++i)
    id = at.create<arith::SelectOp>(
        at.create<arith::CmpIOp>(arith::CmpIPredicate::eq, slot, constant(i)), constant(ids[i]),
        id);
  return id;
}

void KernelModel::build(OpBuilder &builder, Location location, const Insertion &insertion) {
  Pipe from = pipeOf(insertion.from), to = pipeOf(insertion.to);
  if (insertion.ids.empty()) {
    builder.create<hivm::PipeBarrierOp>(location,
                                        insertion.kind == SyncKind::Fence ? Pipe::All : from);
    return;
  }
  OpFoldResult id = buildId(builder, location, insertion);
  bool sets = insertion.kind == SyncKind::Set;
  hivm::TCoreType core = onSecondCore(sets ? insertion.from : insertion.to)
                             ? hivm::TCoreType::VECTOR
                             : hivm::TCoreType::CUBE;
  if (between == Between::Pipes && sets)
    builder.create<hivm::SetFlagOp>(location, from, to, id);
  else if (between == Between::Pipes)
    builder.create<hivm::WaitFlagOp>(location, from, to, id);
  else if (sets)
    builder.create<hivm::SyncBlockSetOp>(location, core, from, to, id);
  else
    builder.create<hivm::SyncBlockWaitOp>(location, core, from, to, id);
}

void KernelModel::insert(const std::vector<Insertion> &insertions) {
  // Each place becomes "before this op" at once, so that ops come out in the order given.
  SmallVector<std::pair<Operation *, const Insertion *>> anchored;
  auto anchor = [&](const Insertion &insertion) {
    auto [sequence, step, after] = insertion.place;
    Operation *op = ops[sequence][step];
    if (!armHolders.contains(sequence))
      anchored.emplace_back(after ? op->getNextNode() : op, &insertion);
    else
      for (Region &arm : op->getRegions())
        anchored.emplace_back(after ? &arm.front().back() : &arm.front().front(), &insertion);
  };
  // What opens an arm goes before all that is in it, and what closes it after.
  auto rank = [&](Place place) {
    return !armHolders.contains(place.sequence) ? 1 : place.after ? 2 : 0;
  };
  for (int turn : {0, 1, 2})
    for (const Insertion &insertion : insertions)
      if (rank(insertion.place) == turn)
        anchor(insertion);
  for (auto [next, insertion] : anchored) {
    OpBuilder builder(next);
    build(builder, ops[insertion->place.sequence][insertion->place.step]->getLoc(), *insertion);
  }
}

} // namespace foothill::sync
