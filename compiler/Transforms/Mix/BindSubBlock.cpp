#include "compiler/Conversion/Generalize/Arrays.h"
#include "compiler/Conversion/Generalize/Passes.h"
#include "compiler/Dialect/Annotation/Annotation.h"
#include "compiler/Dialect/Foothill/Foothill.h"
#include "compiler/Dialect/HACC/TargetOf.h"
#include "compiler/Dialect/MemRefExt/MemRefExt.h"
#include "compiler/Transforms/Mix/Cores.h"
#include "compiler/Transforms/Mix/Passes.h"
#include "compiler/Transforms/Mix/Rows.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;

namespace foothill {
#define GEN_PASS_DEF_BINDSUBBLOCK
#include "compiler/Transforms/Mix/Passes.h.inc"

namespace {
using arrays::Builder;

/// One `arange` often numbers both rows and columns, which would tie the two together. So each
/// reader of a buffer that is made from nothing gets its own.
void copyForEachReader(linalg::LinalgOp maker) {
  if (maker.getNumDpsInits() != 1 ||
      maker.payloadUsesValueFromOperand(maker.getDpsInitOperand(0)) ||
      llvm::any_of(maker.getDpsInputs(),
                   [](Value input) { return isa<ShapedType>(input.getType()); }))
    return;
  auto buffer = maker.getDpsInits()[0].getDefiningOp<memref::AllocOp>();
  if (!buffer || hivm::spaceOf(buffer.getType()) != Space::UB ||
      llvm::any_of(buffer->getUsers(), [](Operation *user) { return !coreOf(user); }))
    return;
  SmallVector<OpOperand *> reads;
  bool isOverwritten = false;
  for (Operation *next = maker->getNextNode(); next && !isOverwritten; next = next->getNextNode()) {
    SmallVector<OpOperand *> uses;
    for (OpOperand &use : buffer->getUses())
      if (next->isAncestor(use.getOwner()))
        uses.push_back(&use);
    isOverwritten = llvm::any_of(uses, [](OpOperand *use) {
      auto reader = dyn_cast<linalg::LinalgOp>(use->getOwner());
      return !reader || !reader.isDpsInput(use);
    });
    if (!isOverwritten)
      reads.append(uses);
  }
  if (reads.empty())
    return;
  for (OpOperand *read : reads) {
    OpBuilder builder(read->getOwner());
    Value own = builder.clone(*buffer)->getResult(0);
    builder.clone(*maker)->replaceUsesOfWith(buffer, own);
    read->set(own);
  }
  if (buffer->hasOneUse()) {
    maker->erase();
    buffer.erase();
  }
}

class Splitter {
public:
  Splitter(func::FuncOp function, const RowSplit &split, int64_t parts)
      : split(split), parts(parts), b(Builder::atBlockBegin(function.getLoc(), &function.front())),
        part(b.create<arith::IndexCastOp>(b.getIndexType(), b.create<hivm::GetSubBlockIdxOp>())) {}

  void apply(func::FuncOp function) {
    for (auto [buffer, rows] : split) {
      auto type = cast<MemRefType>(buffer.getType());
      if (!type.isDynamicDim(0))
        Value(buffer).setType(withRows(type, rows / parts));
    }
    function.walk([&](Operation *op) {
      b.setInsertionPoint(op);
      b.setLoc(op->getLoc());
      if (auto view = dyn_cast<memref::SubViewOp>(op); view && split.contains(view))
        narrowView(view);
      else if (auto view = dyn_cast<memref::ExpandShapeOp>(op); view && split.contains(view))
        view.setStaticOutputShape(view.getType().getShape());
      else if (isa<hivm::LoadOp>(op))
        narrowGlobal(op->getOpOperand(0), op->getOperand(1));
      else if (isa<hivm::StoreOp>(op))
        narrowGlobal(op->getOpOperand(1), op->getOperand(0));
      else if (auto index = dyn_cast<linalg::IndexOp>(op))
        shiftIndex(index);
    });
  }

private:
  static MemRefType withRows(MemRefType type, int64_t rows) {
    SmallVector<int64_t> shape(type.getShape());
    shape[0] = rows;
    return MemRefType::Builder(type).setShape(shape);
  }

  int64_t share(Value buffer) const { return split.lookup(buffer) / parts; }
  Value constant(int64_t value) { return b.create<arith::ConstantIndexOp>(value); }
  Value firstRow(Value buffer) { return b.create<arith::MulIOp>(part, constant(share(buffer))); }

  void narrowView(memref::SubViewOp view) {
    if (!view.isDynamicSize(0)) {
      SmallVector<int64_t> sizes(view.getStaticSizes());
      sizes[0] = share(view);
      return view.setStaticSizes(sizes);
    }
    OpOperand &rows = view.getSizesMutable()[0];
    Value left = b.create<arith::SubIOp>(rows.get(), firstRow(view));
    rows.set(b.create<arith::MinSIOp>(b.create<arith::MaxSIOp>(left, constant(0)),
                                      constant(share(view))));
  }

  void narrowGlobal(OpOperand &global, Value local) {
    if (!split.contains(local))
      return;
    arrays::Extents sizes = arrays::extentsOf(b, global.get());
    arrays::Extents offsets(sizes.size(), b.getIndexAttr(0));
    sizes[0] = arrays::extentsOf(b, local)[0];
    offsets[0] = firstRow(local);
    global.set(b.create<memref::SubViewOp>(global.get(), offsets, sizes,
                                           arrays::Extents(sizes.size(), b.getIndexAttr(1))));
  }

  void shiftIndex(linalg::IndexOp index) {
    auto owner = index->getParentOfType<linalg::LinalgOp>();
    OpOperand *output = owner.getDpsInitOperand(0);
    if (!split.contains(output->get()) ||
        owner.getMatchingIndexingMap(output).getDimPosition(0) != index.getDim())
      return;
    b.setInsertionPoint(owner);
    Value offset = firstRow(output->get());
    b.setInsertionPointAfter(index);
    auto shifted = b.create<arith::AddIOp>(index, offset);
    index.getResult().replaceAllUsesExcept(shifted, shifted);
  }

  const RowSplit &split;
  int64_t parts;
  Builder b;
  Value part;
};

struct BindSubBlock : impl::BindSubBlockBase<BindSubBlock> {
  void runOnOperation() override {
    func::FuncOp function = getOperation();
    int64_t parts = targetOf(function).vectorCoresPerBlock();
    if (parts < 2 || !isMixed(function) ||
        contains(function, llvm::IsaPred<hivm::GetSubBlockIdxOp, hivm::SyncBlockSetOp,
                                         hivm::SyncBlockOp, hivm::SetFlagOp, hivm::SetAtomicOp>))
      return;
    IRRewriter rewriter(&getContext());
    WalkResult generalized = function.walk([&](Operation *op) -> WalkResult {
      bool isSimple =
          isa<hivm::ElementwiseOpInterface, hivm::VBrcOp, hivm::VReduceOp, hivm::VArangeOp>(op);
      return isSimple && coreOf(op) == CoreKind::Vector ? generalize(op, rewriter) : success();
    });
    if (generalized.wasInterrupted())
      return signalPassFailure();
    SmallVector<linalg::LinalgOp> makers;
    function.walk([&](linalg::LinalgOp op) { makers.push_back(op); });
    llvm::for_each(makers, copyForEachReader);
    if (std::optional<RowSplit> split = findRowSplit(function, parts))
      Splitter(function, *split, parts).apply(function);
  }
};

} // namespace
} // namespace foothill
