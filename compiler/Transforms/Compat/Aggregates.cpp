// Ops that the vendor's library does in several calls.
#include "compiler/Transforms/Compat/Support.h"

#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace foothill {
#define GEN_PASS_DEF_AGGREGATEDDECOMPOSEOP
#include "compiler/Transforms/Compat/Passes.h.inc"

namespace {
using namespace compat;
using compat::Builder;

using namespace hivm;

/// Writes the fill of `init_out_buffer` as an op of its own.
template <typename Load>
void splitFill(Builder &b, Load load) {
  Value condition = load.getInitCondition();
  Value whole = stripViews(load.getDst());
  if (!load.getInitOutBuffer() || !load.getPadValue() ||
      !isa_and_present<memref::AllocOp, memref::AllocaOp, PointerCastOp>(whole.getDefiningOp()) ||
      getElementTypeOrSelf(whole) != load.getPadValue().getType() ||
      (condition && !condition.getType().isInteger(1)))
    return;
  if (condition)
    b.setInsertionPointToStart(b.create<scf::IfOp>(condition, false).thenBlock());
  b.create<VBrcOp>(load.getPadValue(), whole, ArrayRef<int64_t>());
  load.setInitOutBuffer(false);
  load.getInitConditionMutable().clear();
  if (isa<ND2NZOp>(load))
    load.getPadValueMutable().clear();
}

Value copyInto(Builder &b, Value part, Value whole, const Extents &offsets) {
  return writeSlice(b, whole, offsets, sizesOf(b, part),
                    [&](Value slice) { return b.create<hivm::CopyOp>(part, slice); });
}

void splitPad(Builder &b, VPadOp op) {
  // A negative amount crops, and one that is dynamic might be negative.
  auto isNegative = [](int64_t amount) { return amount < 0; };
  if (llvm::any_of(op.getStaticLow(), isNegative) || llvm::any_of(op.getStaticHigh(), isNegative))
    return;
  Value filled = writtenBy(b.create<VBrcOp>(op.getPadValue(), op.getDst(), ArrayRef<int64_t>()));
  replace(op, copyInto(b, op.getSrc(), filled,
                       getAsIndexOpFoldResult(b.getContext(), op.getStaticLow())));
}

void splitConcat(Builder &b, VConcatOp op) {
  Value whole = op.getDst();
  Extents offsets(arrays::rankOf(whole), b.getIndexAttr(0));
  OpFoldResult &position = offsets[op.getDim()];
  AffineExpr sum = b.getAffineSymbolExpr(0) + b.getAffineSymbolExpr(1);
  for (Value part : op.getSrc()) {
    whole = copyInto(b, part, whole, offsets);
    position = arrays::compute(b, sum, {position, sizeOf(b, part, op.getDim())});
  }
  replace(op, whole);
}

/// Takes a source to the shape of its destination one axis at a time, from the last. The op itself
/// is left with the first.
template <typename Op>
void splitByAxis(Builder &b, Op op, Value destination, StringRef axesName) {
  auto listed = op->template getAttrOfType<DenseI64ArrayAttr>(axesName);
  if (!listed || listed.size() < 2 || op.getTempBuffer() ||
      getElementTypeOrSelf(op.getSrc()) != getElementTypeOrSelf(destination))
    return;
  for (int64_t axis : llvm::reverse(listed.asArrayRef().drop_front())) {
    Extents sizes = sizesOf(b, op.getSrc());
    sizes[axis] = sizeOf(b, destination, axis);
    Value partial = temporaryLike(b, destination, sizes);
    Operation *step = b.clone(*op);
    step->setOperand(1, partial);
    step->setAttr(axesName, b.getDenseI64ArrayAttr(axis));
    for (Value result : step->getResults())
      result.setType(partial.getType());
    op->setOperand(0, writtenBy(cast<DestinationStyleOpInterface>(step)));
  }
  op->setAttr(axesName, b.getDenseI64ArrayAttr(listed[0]));
}

void splitTranspose(Builder &b, VTransposeOp op) {
  SmallVector<int64_t> left(op.getPermutation());
  auto moves = [&](int64_t axis) { return left[axis] != axis; };
  auto axes = llvm::seq<int64_t>(left.size());
  while (llvm::count_if(axes, moves) > 2 && !op.getTempBuffer()) {
    int64_t one = *llvm::find_if(axes, moves), other = left[one];
    auto swap = llvm::to_vector(axes);
    std::swap(swap[one], swap[other]);
    Extents sizes = sizesOf(b, op.getSrc());
    std::swap(sizes[one], sizes[other]);
    op.getSrcMutable().assign(
        writtenBy(b.create<VTransposeOp>(op.getSrc(), temporaryLike(b, op.getDst(), sizes), swap)));
    for (int64_t &axis : left)
      axis = swap[axis];
    op.setPermutation(left);
  }
}

void splitDeinterleave(Builder &b, VDeinterleaveOp op) {
  if (op.getIndexMode() != DeinterleaveMode::ALL_CHANNELS || op.getDst().size() != 2)
    return;
  SmallVector<Value> written;
  for (auto [channel, destination] : llvm::enumerate(op.getDst())) {
    auto half =
        b.create<VDeinterleaveOp>(tensorTypesOf(destination), ValueRange{op.getSrc(), destination});
    half.setIndexMode(channel == 0 ? DeinterleaveMode::CHANNEL_0 : DeinterleaveMode::CHANNEL_1);
    written.push_back(writtenBy(half));
  }
  replace(op, written);
}

template <typename Scan>
void splitReverse(Builder &b, Scan op) {
  if (!op.getReverse() || op.getCumDims().size() != 1)
    return;
  auto flip = [&](Value source, Value destination) {
    return writtenBy(b.create<VFlipOp>(tensorTypesOf(destination), source, destination,
                                       static_cast<uint64_t>(op.getCumDims()[0])));
  };
  Extents sizes = sizesOf(b, op.getSrc());
  Value flipped = flip(op.getSrc(), temporaryLike(b, op.getSrc(), sizes));
  Value sums = temporaryLike(b, op.getDst(), sizes);
  auto forward = cast<Scan>(b.clone(*op));
  forward->setOperands(0, 2, {flipped, sums});
  forward.setReverse(false);
  for (Value result : forward->getResults())
    result.setType(sums.getType());
  replace(op, flip(writtenBy(forward), op.getDst()));
}

enum Phase : uint8_t {
  All,
  BeforeAlign,
  AfterDeinterleave,
  AfterBroadcast,
  AfterAlign,
  AfterLayout,
  AfterLift
};
constexpr StringRef phaseNames[] = {"no-constraint",
                                    "before-hivm-align",
                                    "after-hivm-recognize-deinterleave",
                                    "after-hivm-recognize-broadcast",
                                    "after-hivm-align",
                                    "after-infer-hivm-data-layout",
                                    "after-hivm-lift-lowest-stride",
                                    "after-hivm-flatten-ops"};

Phase phaseOf(Operation *op) {
  return TypeSwitch<Operation *, Phase>(op)
      .Case<hivm::LoadOp, VPadOp, VReduceOp>([](auto) { return BeforeAlign; })
      .Case([](VDeinterleaveOp) { return AfterDeinterleave; })
      .Case([](VBrcOp) { return AfterBroadcast; })
      .Case<VConcatOp, VTransposeOp>([](auto) { return AfterAlign; })
      .Case([](ND2NZOp) { return AfterLayout; })
      .Default([](Operation *) { return AfterLift; });
}

void split(Operation *any) {
  Builder b(any->getLoc(), any);
  TypeSwitch<Operation *>(any)
      .Case<hivm::LoadOp, ND2NZOp>([&](auto op) { splitFill(b, op); })
      .Case([&](VPadOp op) { splitPad(b, op); })
      .Case([&](VConcatOp op) { splitConcat(b, op); })
      .Case([&](VBrcOp op) { splitByAxis(b, op, op.getDst(), "broadcast_dims"); })
      .Case([&](VReduceOp op) {
        if (!op.isWithIndex())
          splitByAxis(b, op, op.getDst().front(), "reduce_dims");
      })
      .Case([&](VTransposeOp op) { splitTranspose(b, op); })
      .Case([&](VDeinterleaveOp op) { splitDeinterleave(b, op); })
      .Case<VCumsumOp, VCumprodOp, VCummaxOp, VCumminOp>([&](auto op) { splitReverse(b, op); });
}

struct AggregatedDecomposeOp : impl::AggregatedDecomposeOpBase<AggregatedDecomposeOp> {
  using Base::Base;

  LogicalResult initialize(MLIRContext *context) override {
    if (llvm::is_contained(phaseNames, phase))
      return success();
    return emitError(UnknownLoc::get(context), "unknown decompose-phase '")
           << phase << "'; there are " << llvm::join(ArrayRef(phaseNames), ", ");
  }

  void runOnOperation() override {
    if (hacc::isHost(getOperation()))
      return;
    for (Operation *op : opsIn<DestinationStyleOpInterface>(getOperation()))
      if (phase == phaseNames[All] || phase == phaseNames[phaseOf(op)])
        split(op);
  }
};

} // namespace
} // namespace foothill
