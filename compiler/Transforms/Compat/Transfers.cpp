// Other ways to move the same data.
#include "compiler/Transforms/Compat/Support.h"

using namespace mlir;

namespace foothill {
#define GEN_PASS_DEF_INLINELOADCOPY
#define GEN_PASS_DEF_INLINEOTFLOADSTORE
#define GEN_PASS_DEF_RECOGNIZEDEINTERLEAVEOP
#define GEN_PASS_DEF_TILEBATCHMMINTOLOOP
#include "compiler/Transforms/Compat/Passes.h.inc"

namespace {
using namespace compat;
using compat::Builder;

/// The op that makes all that `reader` takes as its source, if nothing else reads that and the op's
/// own sources still hold what they did.
template <typename Op>
Op onlyFeeder(Operation *reader) {
  OpOperand &source = reader->getOpOperand(0);
  Op feeder;
  if (isa<TensorType>(source.get().getType())) {
    if (llvm::all_of(source.get().getUsers(), [&](Operation *user) {
          return user == reader || isa<annotation::MarkOp>(user);
        }))
      feeder = source.get().getDefiningOp<Op>();
  } else {
    Value root = stripViews(source.get());
    std::optional<SmallVector<OpOperand *>> accesses = accessesOf(root);
    if (!root.getDefiningOp<memref::AllocOp>() || !accesses ||
        llvm::any_of(*accesses, [&](OpOperand *use) {
          return use != &source && hasEffect<MemoryEffects::Read>(use->getOwner(), use->get());
        }))
      return nullptr;
    for (Operation *op = reader->getPrevNode(); op && !feeder; op = op->getPrevNode())
      if (auto writer = dyn_cast<Op>(op); writer && writer.getDst() == source.get())
        feeder = writer;
  }
  if (!feeder || feeder->getBlock() != reader->getBlock() ||
      llvm::any_of(feeder->getOperands(), [&](Value operand) {
        return isa<MemRefType>(operand.getType()) && mayChangeBetween(operand, feeder, reader);
      }))
    return nullptr;
  return feeder;
}

void eraseWithMarks(Operation *op) {
  for (Operation *mark : llvm::to_vector(op->getUsers()))
    mark->erase();
  op->erase();
}

/// DMA writes whole blocks, so a row must not share one with anything else.
bool canBeLoaded(Value destination) {
  auto type = dyn_cast<MemRefType>(destination.getType());
  if (!type)
    return true;
  if ((hivm::hasSpace(type) && !isInUB(destination)) || !isStrided(type))
    return false;
  if (stripViews(destination) == destination && type.getLayout().isIdentity())
    return true;
  auto [lengths, offset] = getStridesAndOffset(type);
  if (lengths.empty() || std::exchange(lengths.back(), type.getShape().back()) != 1)
    return false;
  lengths.push_back(offset);
  return llvm::all_of(lengths, [&](int64_t length) {
    return !ShapedType::isDynamic(length) && length * bitsOf(destination) % (blockBytes * 8) == 0;
  });
}

struct InlineLoadCopy : impl::InlineLoadCopyBase<InlineLoadCopy> {
  void runOnOperation() override {
    for (auto copy : opsIn<hivm::CopyOp>(getOperation())) {
      auto load = onlyFeeder<hivm::LoadOp>(copy);
      if (!load || !isPlainTransfer(load) || !isPlainTransfer(copy) || !canBeLoaded(copy.getDst()))
        continue;
      auto direct =
          OpBuilder(copy).create<hivm::LoadOp>(load.getLoc(), load.getSrc(), copy.getDst());
      direct.setEvictionPolicyAttr(load.getEvictionPolicyAttr());
      replace(copy, direct->getResults());
      eraseWithMarks(load);
    }
  }
};

struct InlineOtfLoadStore : impl::InlineOtfLoadStoreBase<InlineOtfLoadStore> {
  void runOnOperation() override {
    for (auto store : opsIn<hivm::StoreOp>(getOperation())) {
      auto concat = onlyFeeder<hivm::VConcatOp>(store);
      if (!concat)
        continue;
      Builder b(store.getLoc(), store);
      Value whole = store.getDst();
      Extents offsets(arrays::rankOf(whole), b.getIndexAttr(0));
      OpFoldResult &position = offsets[concat.getDim()];
      AffineExpr sum = b.getAffineSymbolExpr(0) + b.getAffineSymbolExpr(1);
      for (Value part : concat.getSrc()) {
        Extents sizes = sizesOf(b, part);
        whole = writeSlice(b, whole, offsets, sizes, [&](Value slice) {
          return mlir::clone(b, store.getOperation(), tensorTypesOf(slice), {part, slice});
        });
        position = arrays::compute(b, sum, {position, sizes[concat.getDim()]});
      }
      replace(store, whole);
      eraseWithMarks(concat);
    }
  }
};

/// The elements from the first of each row of a view on, with none skipped.
Value spanOf(Builder &b, Value view, int64_t length) {
  auto type = cast<MemRefType>(view.getType());
  auto layout = b.create<memref::ExtractStridedMetadataOp>(view);
  OpFoldResult offset = layout.getConstifiedMixedOffset();
  Extents sizes = layout.getConstifiedMixedSizes(), strides = layout.getConstifiedMixedStrides();
  sizes.back() = b.getIndexAttr(length);
  strides.back() = b.getIndexAttr(1);
  MemRefType dense =
      MemRefType::Builder(type)
          .setShape(decomposeMixedValues(sizes).first)
          .setLayout(StridedLayoutAttr::get(b.getContext(), getStridesAndOffset(type).second,
                                            decomposeMixedValues(strides).first));
  Value span = b.create<memref::ReinterpretCastOp>(dense, view, offset, sizes, strides);
  if (layout->use_empty())
    layout.erase();
  return span;
}

void recognizeDeinterleave(Operation *op) {
  Value source = op->getOperand(0), destination = op->getOperand(1);
  auto from = dyn_cast<MemRefType>(source.getType());
  auto to = dyn_cast<MemRefType>(destination.getType());
  if (!from || !to || from.getRank() == 0 || !isStrided(from) || !isInUB(destination) ||
      !isLastMemrefDimUnitStride(to) || bitsOf(source) < 8)
    return;
  int64_t channels = getStridesAndOffset(from).first.back(), length = from.getShape().back();
  if (channels < 2 || channels * bitsOf(source) > blockBytes * 8 || length < 2)
    return;
  Builder b(op->getLoc(), op);
  Value mixed;
  if (isa<hivm::LoadOp>(op)) {
    // What lies between the elements must not be some other block's to write.
    Value root = stripViews(source);
    std::optional<SmallVector<OpOperand *>> accesses = accessesOf(root);
    if (!isa<BlockArgument>(root) || !accesses || llvm::any_of(*accesses, mayWrite))
      return;
    Extents sizes = sizesOf(b, source);
    sizes.back() = b.getIndexAttr(length * channels);
    mixed = temporaryLike(b, destination, sizes);
    Value span = spanOf(b, source, (length - 1) * channels + 1);
    sizes.back() = sizeOf(b, span, from.getRank() - 1);
    b.create<hivm::LoadOp>(span,
                           sliceOf(b, mixed, Extents(sizes.size(), b.getIndexAttr(0)), sizes));
  } else if (isInUB(source)) {
    mixed = spanOf(b, source, length * channels);
  } else {
    return;
  }
  auto pick = b.create<hivm::VDeinterleaveOp>(TypeRange(), ValueRange{mixed, destination});
  pick.setChannelNum(channels);
  pick.setIndexMode(hivm::DeinterleaveMode::CHANNEL_0);
  op->erase();
}

struct RecognizeDeinterleaveOp : impl::RecognizeDeinterleaveOpBase<RecognizeDeinterleaveOp> {
  void runOnOperation() override {
    for (Operation *op : opsIn<DestinationStyleOpInterface>(getOperation()))
      if (isPlainTransfer(op))
        recognizeDeinterleave(op);
  }
};

/// One matrix of each batch, in a loop over them.
struct BatchLoop {
  Builder &b;
  Value position;

  std::array<Extents, 3> placeIn(Value batch) const {
    Extents sizes = sizesOf(b, batch), offsets(sizes.size(), b.getIndexAttr(0));
    offsets[0] = position;
    sizes[0] = b.getIndexAttr(1);
    return {offsets, sizes, Extents(sizes.size(), b.getIndexAttr(1))};
  }

  /// An operand with no batch axis is the same for all.
  Value matrixOf(Value batch) const {
    auto type = dyn_cast<ShapedType>(batch.getType());
    if (!type || type.getRank() % 2 == 0 || type.getRank() == 1)
      return batch;
    auto [offsets, sizes, strides] = placeIn(batch);
    ArrayRef<int64_t> shape = type.getShape().drop_front();
    if (isa<TensorType>(type))
      return b.create<tensor::ExtractSliceOp>(RankedTensorType::get(shape, type.getElementType()),
                                              batch, offsets, sizes, strides);
    auto view = cast<MemRefType>(memref::SubViewOp::inferRankReducedResultType(
        shape, cast<MemRefType>(type), offsets, sizes, strides));
    return b.create<memref::SubViewOp>(view, batch, offsets, sizes, strides);
  }
};

hivm::FixpipeOp fixpipeToTakeIn(hivm::BatchMmadL1Op product) {
  auto fixpipe = product->hasOneUse() ? dyn_cast<hivm::FixpipeOp>(*product->user_begin()) : nullptr;
  bool fits = fixpipe && fixpipe->getBlock() == product->getBlock() &&
              isMemoryEffectFree(product) && fixpipe.getSrc().getDefiningOp() == product &&
              fixpipe.getDualDstMode() == hivm::FixpipeDualDstMode::NO_DUAL &&
              arrays::rankOf(fixpipe.getDst()) == 3;
  return fits ? fixpipe : nullptr;
}

void loopOverBatch(hivm::BatchMmadL1Op product) {
  if (arrays::rankOf(product.getC()) % 2 == 0)
    return;
  hivm::FixpipeOp fixpipe = fixpipeToTakeIn(product);
  Operation *last = fixpipe ? fixpipe.getOperation() : product;
  Value whole = fixpipe ? fixpipe.getDst() : product.getC();
  bool isCarried = isa<TensorType>(whole.getType());
  Builder b(product.getLoc(), last);
  Value zero = b.create<arith::ConstantIndexOp>(0), one = b.create<arith::ConstantIndexOp>(1);
  auto loop = b.create<scf::ForOp>(zero, arrays::asIndex(b, sizeOf(b, whole, 0)), one,
                                   ArrayRef(&whole, isCarried));
  b.setInsertionPointToStart(loop.getBody());
  BatchLoop batch{b, loop.getInductionVar()};
  Value carried = isCarried ? loop.getRegionIterArg(0) : whole;

  auto operands = llvm::map_to_vector(product->getOpOperands(), [&](OpOperand &operand) {
    return batch.matrixOf(!fixpipe && product.isDpsInit(&operand) ? carried : operand.get());
  });
  Value sum = operands[product.getCMutable().getOperandNumber()];
  Operation *step = b.create<hivm::MmadL1Op>(tensorTypesOf(sum), operands,
                                             product->getAttrDictionary().getValue());
  if (fixpipe) {
    SmallVector<Value> moved = fixpipe->getOperands();
    moved[0] = step->getResult(0);
    moved[1] = batch.matrixOf(carried);
    step = clone(b, fixpipe.getOperation(), tensorTypesOf(moved[1]), moved);
  }
  if (isCarried) {
    auto [offsets, sizes, strides] = batch.placeIn(carried);
    b.create<scf::YieldOp>(
        b.create<tensor::InsertSliceOp>(step->getResult(0), carried, offsets, sizes, strides)
            .getResult());
  }
  replace(last, loop.getResults());
  if (fixpipe)
    product.erase();
}

struct TileBatchMMIntoLoop : impl::TileBatchMMIntoLoopBase<TileBatchMMIntoLoop> {
  void runOnOperation() override {
    llvm::for_each(opsIn<hivm::BatchMmadL1Op>(getOperation()), loopOverBatch);
  }
};

} // namespace
} // namespace foothill
