#include "compiler/Conversion/Generalize/Arrays.h"
#include "compiler/Dialect/HIVM/HIVM.h"
#include "compiler/Transforms/Mix/Rows.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;

namespace foothill {
namespace {

class Splitter {
public:
  Splitter(const RowSplit &split, int64_t parts, Value part)
      : split(split), parts(parts), b(part.getLoc(), part.getContext()), part(part) {}

  void apply(Operation *scope) {
    for (auto [buffer, rows] : split) {
      auto type = cast<MemRefType>(buffer.getType());
      if (!type.isDynamicDim(0))
        Value(buffer).setType(withRows(type, rows / parts));
    }
    scope->walk([&](Operation *op) {
      b.setInsertionPoint(op);
      b.setLoc(op->getLoc());
      if (auto view = dyn_cast<memref::SubViewOp>(op); view && split.contains(view))
        narrowView(view);
      else if (auto view = dyn_cast<memref::ExpandShapeOp>(op); view && split.contains(view))
        view.setStaticOutputShape(view.getType().getShape());
      else if (isa<hivm::LoadOp>(op))
        narrowGlobal(op->getOpOperand(0), op->getOperand(1));
      else if (isa<hivm::StoreOp>(op) ||
               (isa<hivm::CopyOp>(op) && hivm::spaceOf(op->getOperand(1).getType()) == Space::L1))
        narrowGlobal(op->getOpOperand(1), op->getOperand(0));
      else if (auto fixpipe = dyn_cast<hivm::FixpipeOp>(op))
        deliverToAll(fixpipe);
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

  void deliverToAll(hivm::FixpipeOp fixpipe) {
    if (hivm::spaceOf(fixpipe.getDst().getType()) != Space::UB)
      return;
    if (split.contains(fixpipe.getDst()))
      return fixpipe.setDualDstMode(hivm::FixpipeDualDstMode::ROW_SPLIT);
    cast<hivm::FixpipeOp>(b.clone(*fixpipe)).setSubBlockIdx(hivm::FixpipeSubBlock::SUB_BLOCK_1);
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
  arrays::Builder b;
  Value part;
};

} // namespace

void splitRows(Operation *scope, const RowSplit &split, int64_t parts, Value part) {
  Splitter(split, parts, part).apply(scope);
}

} // namespace foothill
