#include "compiler/Transforms/Fusion/Groups.h"

#include "mlir/IR/Matchers.h"
#include "llvm/ADT/IntEqClasses.h"

using namespace mlir;
using linalg::GenericOp;

namespace foothill {

AxisSet axisSetOf(ArrayRef<unsigned> axes) {
  AxisSet set = 0;
  for (unsigned axis : axes)
    set |= axisBit(axis);
  return set;
}

SmallVector<unsigned> axesIn(AxisSet set) {
  SmallVector<unsigned> axes;
  for (; set != 0; set &= set - 1)
    axes.push_back(llvm::countr_zero(set));
  return axes;
}

tensor::ExtractOp lookupOf(GenericOp op) {
  auto extract = op.getBlock()->back().getOperand(0).getDefiningOp<tensor::ExtractOp>();
  if (!extract || extract->getParentOp() != op || op.getNumDpsInputs() != 1 ||
      op.getNumResults() != 1 || op.getNumReductionLoops() != 0 ||
      !isa<TensorType>(op.getInputs()[0].getType()) || !isMemoryEffectFree(op))
    return {};
  AffineMap rows = op.getIndexingMapsArray().front();
  if (!rows.isProjectedPermutation())
    return {};
  // Each loop must pick either the row or a place in it.
  llvm::SmallBitVector inRow(op.getNumLoops());
  unsigned chosen = 0;
  for (Value index : extract.getIndices()) {
    auto loop = index.getDefiningOp<linalg::IndexOp>();
    auto cast = index.getDefiningOp<arith::IndexCastOp>();
    if (loop && !inRow[loop.getDim()] && !rows.isFunctionOfDim(loop.getDim()))
      inRow.set(loop.getDim());
    else if (cast && cast.getIn() == op.getBlock()->getArgument(0))
      ++chosen;
    else
      return {};
  }
  return chosen == 1 && inRow.any() && inRow.count() + rows.getNumResults() == op.getNumLoops()
             ? extract
             : nullptr;
}

OpFoldResult uniformValueOf(Value tensor) {
  if (SplatElementsAttr splat; matchPattern(tensor, m_Constant(&splat)))
    return splat.getSplatValue<Attribute>();
  Operation *producer = tensor.getDefiningOp();
  if (isa_and_nonnull<tensor::ExpandShapeOp, tensor::CollapseShapeOp, tensor::ExtractSliceOp,
                      tensor::CastOp>(producer))
    return uniformValueOf(producer->getOperand(0));
  auto op = dyn_cast_or_null<linalg::LinalgOp>(producer);
  if (!op || op.getNumReductionLoops() != 0)
    return {};
  Block *body = op.getBlock();
  Value value = body->getTerminator()->getOperand(cast<OpResult>(tensor).getResultNumber());
  if (Attribute constant; matchPattern(value, m_Constant(&constant)))
    return constant;
  if (auto argument = dyn_cast<BlockArgument>(value); argument && argument.getOwner() == body)
    value = op.getMatchingOpOperand(argument)->get();
  if (value.getParentBlock() == body || isa<ShapedType>(value.getType()))
    return {};
  return value;
}

bool readsElements(OpOperand &use) {
  if (isa<tensor::DimOp>(use.getOwner()))
    return false;
  auto op = dyn_cast<linalg::LinalgOp>(use.getOwner());
  if (!op)
    return true;
  return op.payloadUsesValueFromOperand(&use) && !(op.isDpsInit(&use) && uniformValueOf(use.get()));
}

namespace {

constexpr unsigned unbound = ~0u;

/// Tells which dynamic extents are equal, and which ops are linked by tensors.
class Relations {
public:
  explicit Relations(Block &block) {
    for (Operation &op : block) {
      for (Value operand : op.getOperands())
        if (isa<TensorType>(operand.getType()))
          for (Value result : op.getResults())
            classes.join(idOf(operand, wholeValue), idOf(result, wholeValue));
      if (auto generic = dyn_cast<GenericOp>(op))
        relateLoops(generic);
      else if (auto empty = dyn_cast<tensor::EmptyOp>(op))
        relateSizes(empty);
      else if (auto dim = dyn_cast<tensor::DimOp>(op); dim && dim.getConstantIndex())
        classes.join(idOf(dim, asExtent), idOf(dim.getSource(), *dim.getConstantIndex()));
    }
  }

  /// The extent of each loop if it is static, else a negative name for it.
  SmallVector<int64_t> extentsOf(GenericOp op) {
    SmallVector<int64_t> extents = op.getStaticLoopRanges();
    for (auto [loop, extent] : llvm::enumerate(extents))
      if (ShapedType::isDynamic(extent))
        extent = -1 - int64_t{classes.findLeader(loopId(op, loop))};
    return extents;
  }

  bool linked(GenericOp a, GenericOp b) {
    unsigned first = idOf(a.getResult(0), wholeValue), second = idOf(b.getResult(0), wholeValue);
    return classes.findLeader(first) == classes.findLeader(second);
  }

private:
  static constexpr int wholeValue = -1;
  /// An index as an extent. As a whole value it is linked to the tensor that it measures.
  static constexpr int asExtent = 0;

  unsigned idOf(Value value, int dim) {
    unsigned id = ids.try_emplace({value, dim}, ids.size()).first->second;
    classes.grow(id + 1);
    return id;
  }

  unsigned loopId(GenericOp op, int loop) { return idOf(op.getResult(0), wholeValue - 1 - loop); }

  void relateLoops(GenericOp op) {
    if (!op.hasPureTensorSemantics() || !op.hasDynamicShape())
      return;
    for (OpOperand &operand : op->getOpOperands())
      for (auto [dim, expr] : llvm::enumerate(op.getMatchingIndexingMap(&operand).getResults()))
        if (auto loop = dyn_cast<AffineDimExpr>(expr)) {
          unsigned id = loopId(op, loop.getPosition());
          classes.join(id, idOf(operand.get(), dim));
          if (op.isDpsInit(&operand))
            classes.join(id, idOf(op.getTiedOpResult(&operand), dim));
        }
  }

  void relateSizes(tensor::EmptyOp empty) {
    for (auto [dim, size] : llvm::enumerate(empty.getMixedSizes()))
      if (auto value = dyn_cast<Value>(size))
        classes.join(idOf(empty, dim), idOf(value, asExtent));
  }

  DenseMap<std::pair<Value, int>, unsigned> ids;
  llvm::IntEqClasses classes;
};

/// A group while it grows, from its last op towards its first.
struct OpenGroup {
  FusionGroup *group = nullptr;
  unsigned position = 0;
  SmallVector<int64_t> extents;
  /// The axes along which members read each tensor; nothing if they disagree.
  DenseMap<Value, std::optional<SmallVector<unsigned>>> reads;
};

/// Finds an axis of a group for each loop of an op.
class Binding {
public:
  Binding(GenericOp op, SmallVector<int64_t> extents, const OpenGroup &open)
      : op(op), extents(std::move(extents)), open(open), axisOfLoop(op.getNumLoops(), unbound) {
    op.getReductionDims(reductionLoops);
    op.getParallelDims(parallelLoops);
  }

  std::optional<SmallVector<unsigned>> find() {
    if (!followConsumers())
      return std::nullopt;
    AxisSet reduced = open.group->reduced;
    if (!reductionLoops.empty() && reduced != 0) {
      if (boundAxes() & reduced)
        return std::nullopt;
      followSharedInputs();
      matchExtents(reductionLoops, reduced);
      matchExtents(parallelLoops, ~reduced);
    } else {
      followSharedInputs();
      matchExtents(parallelLoops, ~0u);
      matchExtents(reductionLoops, ~0u);
    }
    if (!addMissingAxes() || (!reductionLoops.empty() && reduced != 0 && reducedAxes() != reduced))
      return std::nullopt;
    return axisOfLoop;
  }

  AxisSet reducedAxes() const {
    AxisSet set = 0;
    for (unsigned loop : reductionLoops)
      set |= axisBit(axisOfLoop[loop]);
    return set;
  }

private:
  AxisSet boundAxes() const {
    AxisSet set = 0;
    for (unsigned axis : axisOfLoop)
      set |= axis == unbound ? 0 : axisBit(axis);
    return set;
  }

  bool bind(unsigned loop, unsigned axis) {
    if (axisOfLoop[loop] == unbound && !(boundAxes() & axisBit(axis)))
      axisOfLoop[loop] = axis;
    return axisOfLoop[loop] == axis;
  }

  bool bindAll(AffineMap map, ArrayRef<unsigned> axes) {
    return map.isProjectedPermutation() && llvm::all_of(llvm::seq(axes.size()), [&](unsigned dim) {
             return bind(map.getDimPosition(dim), axes[dim]);
           });
  }

  /// A result must be made along the axes on which the group reads it.
  bool followConsumers() {
    return llvm::all_of(op->getResults(), [&](OpResult result) {
      auto read = open.reads.find(result);
      return read == open.reads.end() ||
             (read->second && bindAll(op.getIndexingMapMatchingResult(result), *read->second));
    });
  }

  /// An input that the group reads already is best read the same way, and so only once.
  void followSharedInputs() {
    for (OpOperand *input : op.getDpsInputOperands()) {
      auto read = open.reads.find(input->get());
      if (read == open.reads.end() || !read->second)
        continue;
      SmallVector<unsigned> before = axisOfLoop;
      if (!bindAll(op.getMatchingIndexingMap(input), *read->second))
        axisOfLoop = before;
    }
  }

  /// Any axis of the right extent will do for a loop that nothing else ties down.
  void matchExtents(ArrayRef<unsigned> loops, AxisSet allowed) {
    for (unsigned loop : llvm::reverse(loops))
      for (unsigned axis : llvm::reverse(llvm::seq<unsigned>(open.extents.size())))
        if ((allowed & axisBit(axis)) && open.extents[axis] == extents[loop])
          bind(loop, axis);
  }

  /// New axes would repeat the work of every member that does not span them, so they need an op
  /// that spans the old ones, and no reduction in the group.
  bool addMissingAxes() {
    unsigned count = open.extents.size();
    if (!llvm::is_contained(axisOfLoop, unbound))
      return true;
    if (open.group->reduced != 0 || unsigned(llvm::popcount(boundAxes())) != count)
      return false;
    for (unsigned &axis : axisOfLoop)
      if (axis == unbound)
        axis = count++;
    return true;
  }

  GenericOp op;
  SmallVector<int64_t> extents;
  const OpenGroup &open;
  SmallVector<unsigned> axisOfLoop, reductionLoops, parallelLoops;
};

/// Walks a block backwards. An op may join any group that runs no later than its first user, so the
/// groups can never depend on each other in a circle.
class Grouper {
public:
  Grouper(Block &block, std::deque<FusionGroup> &groups)
      : block(block), relations(block), groups(groups) {
    unsigned position = block.getOperations().size();
    for (Operation &op : llvm::reverse(block)) {
      runsAt[&op] = --position;
      if (auto generic = dyn_cast<GenericOp>(op); generic && generic.hasPureTensorSemantics())
        place(generic, position);
    }
  }

private:
  /// How many groups an op tries, from its first user backwards.
  static constexpr unsigned lookBack = 4;

  void place(GenericOp op, unsigned position) {
    std::optional<unsigned> deadline = latestPosition(op);
    if (deadline && isMemoryEffectFree(op)) {
      // The open groups stand in descending order of position.
      auto first = llvm::partition_point(
          open, [&](const OpenGroup &group) { return group.position > *deadline; });
      for (auto it = first; it != open.end() && it - first < lookBack; ++it)
        if (relations.linked(op, it->group->members.front().op) && join(op, *it))
          return;
    }
    open.emplace_back().group = &groups.emplace_back();
    open.back().position = position;
    join(op, open.back());
  }

  /// The last position at which an op may run. Its results may be used there only as plain
  /// operands.
  std::optional<unsigned> latestPosition(GenericOp op) {
    std::optional<unsigned> latest;
    for (OpOperand &use : op->getUses()) {
      if (!readsElements(use))
        continue;
      Operation *user = block.findAncestorOpInBlock(*use.getOwner());
      unsigned position = runsAt.lookup(user) - (user == use.getOwner() ? 0 : 1);
      latest = std::min(latest.value_or(position), position);
    }
    return latest;
  }

  bool join(GenericOp op, OpenGroup &target) {
    SmallVector<int64_t> extents = relations.extentsOf(op);
    Binding binding(op, extents, target);
    std::optional<SmallVector<unsigned>> axisOfLoop = binding.find();
    if (!axisOfLoop)
      return false;
    for (auto [axis, extent] : llvm::zip(*axisOfLoop, extents))
      if (axis >= target.extents.size())
        target.extents.push_back(extent);
    for (OpOperand &operand : op->getOpOperands())
      if (isa<TensorType>(operand.get().getType()) && readsElements(operand))
        noteRead(target, operand.get(), op.getMatchingIndexingMap(&operand), *axisOfLoop);
    target.group->axisCount = target.extents.size();
    target.group->reduced |= binding.reducedAxes();
    target.group->members.push_back({op, *axisOfLoop});
    runsAt[op] = target.position;
    return true;
  }

  static void noteRead(OpenGroup &target, Value tensor, AffineMap map,
                       ArrayRef<unsigned> axisOfLoop) {
    std::optional<SmallVector<unsigned>> axes;
    if (map.isProjectedPermutation())
      axes = applyPermutationMap(map, axisOfLoop);
    auto [entry, isNew] = target.reads.try_emplace(tensor, axes);
    if (!isNew && entry->second != axes)
      entry->second = std::nullopt;
  }

  Block &block;
  Relations relations;
  std::deque<FusionGroup> &groups;
  std::deque<OpenGroup> open;
  DenseMap<Operation *, unsigned> runsAt;
};

} // namespace

FusionGroups::FusionGroups(Block &block) {
  Grouper grouper(block, groups);
  for (FusionGroup &group : groups) {
    std::reverse(group.members.begin(), group.members.end());
    for (const FusionGroup::Member &member : group.members)
      membership[member.op] = &group;
  }
}

} // namespace foothill
