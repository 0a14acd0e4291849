// Giving an op on buffers other axes over the same elements.
#include "compiler/Transforms/Compat/Support.h"

using namespace mlir;

namespace foothill {
#define GEN_PASS_DEF_FLATTENOPS
#define GEN_PASS_DEF_REDUCERANKSUBVIEW
#define GEN_PASS_DEF_LIFTLOWESTSTRIDE
#define GEN_PASS_DEF_LIFTZERORANK
#include "compiler/Transforms/Compat/Passes.h.inc"

namespace {
using namespace compat;
using compat::Builder;

/// An op whose buffers all have one rank, and pair their elements up axis by axis.
class RankedOp {
public:
  explicit RankedOp(Operation *op) : op(op), b(op->getLoc(), op) {
    auto reduce = dyn_cast<hivm::VReduceOp>(op);
    bool isRegular = isa<hivm::ElementwiseOpInterface, hivm::VBrcOp, hivm::VTransposeOp,
                         hivm::StoreOp, hivm::VCumsumOp, hivm::VCumprodOp>(op) ||
                     isPlainTransfer(op) || (reduce && !reduce.isWithIndex());
    auto scratching = dyn_cast<hivm::ScratchOpInterface>(op);
    OpOperand *scratch =
        scratching && scratching.getTempBuffer() ? &scratching.getTempBufferMutable()[0] : nullptr;
    for (OpOperand &operand : op->getOpOperands())
      if (isRegular && isa<ShapedType>(operand.get().getType()) && &operand != scratch)
        buffers.push_back(&operand);
    if (!llvm::all_of(buffers, [&](OpOperand *operand) {
          auto type = dyn_cast<MemRefType>(operand->get().getType());
          return type && isStrided(type) && type.getRank() == rank();
        }))
      buffers.clear();
  }

  explicit operator bool() const { return !buffers.empty(); }
  int64_t rank() const { return arrays::rankOf(buffers.front()->get()); }
  auto types() const {
    return llvm::map_range(buffers,
                           [](OpOperand *use) { return cast<MemRefType>(use->get().getType()); });
  }

  /// Whether the op broadcasts, reduces or scans along an axis.
  bool isListed(int64_t axis) const {
    DenseI64ArrayAttr axes = find(axisLists).second;
    return axes && llvm::is_contained(axes.asArrayRef(), axis);
  }
  bool permutes() const { return find(permutations).second != nullptr; }

  /// Which buffers have extent 1 on an axis.
  SmallVector<bool> unitsOn(int64_t axis) const {
    return llvm::map_to_vector(types(),
                               [&](MemRefType type) { return type.getDimSize(axis) == 1; });
  }
  bool isIdle(int64_t axis) const {
    return !isListed(axis) && !llvm::is_contained(unitsOn(axis), false);
  }

  void setBuffers(function_ref<Value(Builder &, Value)> view) {
    for (OpOperand *operand : buffers)
      operand->set(view(b, operand->get()));
  }

  void renumberAxes(function_ref<int64_t(int64_t)> newAxis) {
    auto [name, axes] = find(axisLists);
    if (!axes)
      return;
    SetVector<int64_t> renumbered;
    for (int64_t axis : axes.asArrayRef())
      renumbered.insert(newAxis(axis));
    op->setAttr(name, b.getDenseI64ArrayAttr(renumbered.getArrayRef()));
  }

  void extendPermutation() {
    if (auto [name, order] = find(permutations); order) {
      SmallVector<int64_t> longer(order.asArrayRef());
      longer.push_back(order.size());
      op->setAttr(name, b.getDenseI64ArrayAttr(longer));
    }
  }

private:
  static constexpr StringRef axisLists[] = {"broadcast", "broadcast_dims", "reduce_dims",
                                            "cum_dims"};
  static constexpr StringRef permutations[] = {"transpose", "permutation"};

  std::pair<StringRef, DenseI64ArrayAttr> find(ArrayRef<StringRef> names) const {
    for (StringRef name : names)
      if (auto axes = op->getAttrOfType<DenseI64ArrayAttr>(name); axes && !axes.empty())
        return {name, axes};
    return {};
  }

  Operation *op;
  Builder b;
  SmallVector<OpOperand *> buffers;
};

void forEachRankedOp(func::FuncOp function, function_ref<void(RankedOp &)> rewrite) {
  if (hacc::isHost(function))
    return;
  for (Operation *op : opsIn<DestinationStyleOpInterface>(function))
    if (RankedOp ranked(op); ranked)
      rewrite(ranked);
}

bool canMerge(const RankedOp &op, ArrayRef<ReassociationIndices> groups, int64_t axis) {
  bool isAlike = op.isIdle(axis) || llvm::all_of(groups.back(), [&](int64_t earlier) {
                   return op.isIdle(earlier) || (op.unitsOn(earlier) == op.unitsOn(axis) &&
                                                 op.isListed(earlier) == op.isListed(axis));
                 });
  SmallVector<ReassociationIndices> tried(groups);
  tried.back().push_back(axis);
  for (int64_t later = axis + 1; later < op.rank(); ++later)
    tried.push_back({later});
  return isAlike && llvm::all_of(op.types(), [&](MemRefType type) {
           return memref::CollapseShapeOp::isGuaranteedCollapsible(type, tried);
         });
}

void flatten(RankedOp &op) {
  if (op.permutes())
    return;
  SmallVector<ReassociationIndices> groups;
  SmallVector<int64_t> groupOf;
  for (int64_t axis = 0; axis < op.rank(); ++axis) {
    if (axis == 0 || !canMerge(op, groups, axis))
      groups.emplace_back();
    groups.back().push_back(axis);
    groupOf.push_back(std::ssize(groups) - 1);
  }
  if (std::ssize(groups) == op.rank())
    return;
  op.renumberAxes([&](int64_t axis) { return groupOf[axis]; });
  op.setBuffers([&](Builder &b, Value buffer) -> Value {
    return b.create<memref::CollapseShapeOp>(buffer, groups);
  });
}

void dropIdleAxes(RankedOp &op) {
  if (op.permutes() || op.rank() < 2)
    return;
  auto isDropped =
      llvm::map_to_vector(llvm::seq(op.rank()), [&](int64_t axis) { return op.isIdle(axis); });
  int64_t last = isDropped.rend() - llvm::find(llvm::reverse(isDropped), false) - 1;
  if (last < 0 ||
      llvm::any_of(
          op.types(), [&](MemRefType type) { return getStridesAndOffset(type).first[last] != 1; }))
    isDropped.back() = false;
  op.renumberAxes(
      [&](int64_t axis) { return llvm::count(ArrayRef(isDropped).take_front(axis), false); });
  op.setBuffers(
      [&](Builder &b, Value buffer) { return dropUnitAxes(b, b.getLoc(), buffer, isDropped); });
}

/// An expansion would give the new axis the stride of the one before it.
Value withUnitLastAxis(Builder &b, Value buffer) {
  auto type = cast<MemRefType>(buffer.getType());
  auto [knownStrides, knownOffset] = getStridesAndOffset(type);
  if (knownStrides.empty() || knownStrides.back() == 1) {
    SmallVector<bool> isNew(type.getRank() + 1, false);
    isNew.back() = true;
    return insertUnitAxes(b, b.getLoc(), buffer, isNew);
  }
  auto layout = b.create<memref::ExtractStridedMetadataOp>(buffer);
  OpFoldResult offset = layout.getConstifiedMixedOffset();
  Extents sizes = layout.getConstifiedMixedSizes(), strides = layout.getConstifiedMixedStrides();
  sizes.push_back(b.getIndexAttr(1));
  strides.push_back(b.getIndexAttr(1));
  knownStrides.push_back(1);
  SmallVector<int64_t> shape(type.getShape());
  shape.push_back(1);
  MemRefType lifted = MemRefType::Builder(type).setShape(shape).setLayout(
      StridedLayoutAttr::get(b.getContext(), knownOffset, knownStrides));
  Value view = b.create<memref::ReinterpretCastOp>(lifted, buffer, offset, sizes, strides);
  if (layout->use_empty())
    layout.erase();
  return view;
}

struct FlattenOps : impl::FlattenOpsBase<FlattenOps> {
  void runOnOperation() override { forEachRankedOp(getOperation(), flatten); }
};

struct ReduceRankSubview : impl::ReduceRankSubviewBase<ReduceRankSubview> {
  void runOnOperation() override { forEachRankedOp(getOperation(), dropIdleAxes); }
};

struct LiftLowestStride : impl::LiftLowestStrideBase<LiftLowestStride> {
  void runOnOperation() override {
    forEachRankedOp(getOperation(), [](RankedOp &op) {
      if (llvm::all_of(op.types(), isLastMemrefDimUnitStride))
        return;
      op.extendPermutation();
      op.setBuffers(withUnitLastAxis);
    });
  }
};

struct LiftZeroRank : impl::LiftZeroRankBase<LiftZeroRank> {
  void runOnOperation() override {
    forEachRankedOp(getOperation(), [](RankedOp &op) {
      if (op.rank() == 0)
        op.setBuffers(withUnitLastAxis);
    });
  }
};

} // namespace
} // namespace foothill
