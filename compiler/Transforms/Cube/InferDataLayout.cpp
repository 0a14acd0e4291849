#include "compiler/Conversion/Generalize/Arrays.h"
#include "compiler/Dialect/Annotation/Annotation.h"
#include "compiler/Dialect/Foothill/Foothill.h"
#include "compiler/Dialect/HIVM/HIVM.h"
#include "compiler/Support/Cores.h"
#include "compiler/Support/Shaped.h"
#include "compiler/Transforms/Cube/Passes.h"
#include "models/Access.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;

namespace foothill {
#define GEN_PASS_DEF_INFERDATALAYOUT
#include "compiler/Transforms/Cube/Passes.h.inc"

namespace {
using arrays::Builder;
using arrays::Extents;
using arrays::rankOf;

int64_t fractalColumns(Value buffer) {
  return spaceOf(buffer) == Space::L0C
             ? fractalRows
             : blockBits / getElementTypeOrSelf(buffer).getIntOrFloatBitWidth();
}

bool isBias(Value buffer) {
  return llvm::any_of(buffer.getUsers(), [&](Operation *user) {
    auto mmad = dyn_cast<hivm::MmadL1Op>(user);
    return mmad ? mmad.getPerChannelBias() == buffer
                : isa<ViewLikeOpInterface>(user) && isBias(user->getResult(0));
  });
}

/// Makes a copy between GM and a matrix of the cube core the op that converts on the way.
void convertTransfer(Operation *op) {
  Value source = op->getOperand(0);
  Value destination = op->getOperand(1);
  if (!isa<MemRefType>(source.getType()) || op->getNumResults() != 0 || rankOf(source) < 2)
    return;
  Builder b(op->getLoc(), op);
  auto store = dyn_cast<hivm::StoreOp>(op);
  if (spaceOf(source) == Space::L0C && rankOf(destination) < 4 && !(store && store.isAtomic())) {
    b.create<hivm::FixpipeOp>(source, destination);
    return op->erase();
  }
  if (spaceOf(source) != Space::GM || spaceOf(destination) != Space::L1 || rankOf(source) != 2 ||
      isBias(rootOf(destination)))
    return;
  auto load = dyn_cast<hivm::LoadOp>(op);
  if (load && !padsWithZeros(load))
    return;
  createND2NZ(b, source, destination, load);
  op->erase();
}

void setExtents(hivm::MmadL1Op op) {
  if (op->hasAttr("already_set_real_mkn") || op->getNumResults() != 0 || rankOf(op.getA()) != 2 ||
      rankOf(op.getB()) != 2)
    return;
  Builder b(op.getLoc(), op);
  auto set = [&](OpOperand &extent, Value matrix, int64_t axis) {
    if (matchPattern(extent.get(), m_Zero()))
      extent.set(b.createOrFold<memref::DimOp>(matrix, axis));
  };
  set(op.getRealMMutable(), op.getA(), op.getATranspose() ? 1 : 0);
  set(op.getRealKMutable(), op.getA(), op.getATranspose() ? 0 : 1);
  set(op.getRealNMutable(), op.getB(), op.getBTranspose() ? 0 : 1);
}

bool isWholeFractals(memref::SubViewOp view) {
  int64_t rank = view.getSourceType().getRank();
  llvm::SmallBitVector dropped = view.getDroppedDims();
  auto isAligned = [&](int64_t axis, int64_t unit) {
    return !dropped[axis] && view.getStaticStrides()[axis] == 1 &&
           getConstantIntValue(view.getMixedOffsets()[axis]).value_or(0) % unit == 0;
  };
  return isAligned(rank - 2, fractalRows) && isAligned(rank - 1, fractalColumns(view));
}

/// A copy of rows from UB to a matrix in L1. They may begin within a fractal.
bool isRowCopy(Operation *op) {
  auto copy = dyn_cast<hivm::CopyOp>(op);
  return copy && !copy.getPadModeAttr() && spaceOf(copy.getSrc()) == Space::UB &&
         rankOf(copy.getSrc()) == 2 && !copy.getSrc().getType().isDynamicDim(1);
}

/// Whether a view is of some rows of a matrix, from their start, and only row copies write it.
bool onlyReceivesRows(memref::SubViewOp view) {
  return view.getSourceType().getRank() == 2 && view.getDroppedDims().none() &&
         view.hasUnitStride() && isZeroIndex(view.getMixedOffsets()[1]) &&
         llvm::all_of(view->getUsers(), [](Operation *user) {
           auto inner = dyn_cast<memref::SubViewOp>(user);
           return inner ? onlyReceivesRows(inner) : isRowCopy(user);
         });
}

/// Whether every use of a matrix, and of its views, works on fractals too.
bool suitsFractals(Value matrix) {
  bool isStaticRoot =
      rootOf(matrix) == matrix && cast<ShapedType>(matrix.getType()).hasStaticShape();
  return llvm::all_of(matrix.getUses(), [&](OpOperand &use) {
    Operation *user = use.getOwner();
    if (auto view = dyn_cast<memref::SubViewOp>(user))
      return (isStaticRoot && onlyReceivesRows(view)) ||
             (isWholeFractals(view) && suitsFractals(view));
    if (isRowCopy(user))
      return isStaticRoot;
    if (auto cast = dyn_cast<memref::CastOp>(user))
      return isa<MemRefType>(cast.getType()) && suitsFractals(cast);
    if (auto fill = dyn_cast<hivm::VBrcOp>(user))
      return !isa<ShapedType>(fill.getSrc().getType()) && rootOf(matrix) == matrix;
    if (isa<annotation::MarkOp, memref::DeallocOp>(user))
      return true;
    bool converts = isa<hivm::NZ2NDOp, hivm::L12UBOp, hivm::FixpipeOp>(user);
    return rankOf(matrix) == 2 &&
           (isa<hivm::MmadL1Op, hivm::ND2NZOp>(user) || (converts && use.getOperandNumber() == 0));
  });
}

/// Replaces rows and columns, the last two of `extents`, by columns and rows of fractals.
Extents inFractals(Builder &b, Extents extents, int64_t columns, Extents within) {
  AffineExpr extent = b.getAffineSymbolExpr(0);
  OpFoldResult across = arrays::compute(b, extent.ceilDiv(columns), extents.pop_back_val());
  OpFoldResult down = arrays::compute(b, extent.ceilDiv(fractalRows), extents.pop_back_val());
  extents.append({across, down, within[0], within[1]});
  return extents;
}

void assertMultiple(Builder &b, OpFoldResult offset, int64_t unit) {
  OpFoldResult rest = arrays::compute(b, b.getAffineSymbolExpr(0) % unit, offset);
  if (!isZeroIndex(rest))
    b.create<cf::AssertOp>(b.create<arith::CmpIOp>(arith::CmpIPredicate::eq,
                                                   arrays::asIndex(b, rest),
                                                   arrays::asIndex(b, b.getIndexAttr(0))),
                           "a view of L1 or L0C must start at the corner of a fractal");
}

Value fractalView(memref::SubViewOp view, Value fractals) {
  Builder b(view.getLoc(), view);
  int64_t columns = fractalColumns(fractals);
  Extents offsets = view.getMixedOffsets();
  assertMultiple(b, offsets[offsets.size() - 2], fractalRows);
  assertMultiple(b, offsets.back(), columns);
  offsets = inFractals(b, offsets, columns, Extents(2, b.getIndexAttr(0)));
  Extents sizes = inFractals(b, view.getMixedSizes(), columns,
                             {b.getIndexAttr(fractalRows), b.getIndexAttr(columns)});
  Extents strides = view.getMixedStrides();
  strides.append(2, b.getIndexAttr(1));
  auto full = cast<MemRefType>(memref::SubViewOp::inferResultType(
      cast<MemRefType>(fractals.getType()), offsets, sizes, strides));
  auto [steps, offset] = getStridesAndOffset(full);
  SmallVector<int64_t> shape(full.getShape());
  auto droppedAxes = llvm::to_vector(view.getDroppedDims().set_bits());
  for (unsigned axis : llvm::reverse(droppedAxes)) {
    shape.erase(shape.begin() + axis);
    steps.erase(steps.begin() + axis);
  }
  auto type =
      MemRefType::get(shape, full.getElementType(),
                      StridedLayoutAttr::get(b.getContext(), offset, steps), full.getMemorySpace());
  return b.create<memref::SubViewOp>(type, fractals, offsets, sizes, strides);
}

/// Within a column of fractals the rows follow one another, so strides can say where each piece of
/// a row goes. What is left of a row after the whole columns takes a second copy.
void copyRows(Operation *copy, Value fractals, OpFoldResult firstRow) {
  Builder b(copy->getLoc(), copy);
  Value source = copy->getOperand(0);
  auto type = cast<MemRefType>(fractals.getType());
  int64_t width = type.getDimSize(3), pitch = type.getDimSize(1) * fractalRows * width;
  int64_t columns = cast<MemRefType>(source.getType()).getDimSize(1), whole = columns / width;
  OpFoldResult rows = arrays::extentsOf(b, source)[0];
  auto index = [&](int64_t value) -> OpFoldResult { return b.getIndexAttr(value); };
  for (auto [first, count, length] :
       {std::tuple{int64_t{0}, whole, width}, {whole, 1, columns % width}}) {
    if (count * length == 0)
      continue;
    Value from = source;
    if (count * length != columns)
      from =
          b.create<memref::SubViewOp>(source, Extents{index(0), index(first * width)},
                                      Extents{rows, index(count * length)}, Extents(2, index(1)));
    Extents sizes = {rows, index(count), index(length)};
    SmallVector<int64_t> shape = {cast<MemRefType>(from.getType()).getDimSize(0), count, length};
    from = b.create<memref::ExpandShapeOp>(shape, from, ArrayRef<ReassociationIndices>{{0}, {1, 2}},
                                           sizes);
    OpFoldResult offset =
        arrays::compute(b, b.getAffineSymbolExpr(0) * width + first * pitch, firstRow);
    auto layout = StridedLayoutAttr::get(b.getContext(),
                                         getConstantIntValue(offset).value_or(ShapedType::kDynamic),
                                         {width, pitch, 1});
    Value to = b.create<memref::ReinterpretCastOp>(
        MemRefType::get(shape, type.getElementType(), layout, type.getMemorySpace()), fractals,
        offset, sizes, Extents{index(width), index(pitch), index(1)});
    b.create<hivm::CopyOp>(from, to);
  }
  copy->erase();
}

/// `receiver` is a row copy, or a view for such copies.
void receiveRows(Operation *receiver, Value fractals, OpFoldResult firstRow) {
  auto view = dyn_cast<memref::SubViewOp>(receiver);
  if (!view)
    return copyRows(receiver, fractals, firstRow);
  Builder b(view.getLoc(), view);
  firstRow = arrays::compute(b, b.getAffineSymbolExpr(0) + b.getAffineSymbolExpr(1),
                             {firstRow, view.getMixedOffsets()[0]});
  for (Operation *user : llvm::to_vector(view->getUsers()))
    receiveRows(user, fractals, firstRow);
  view.erase();
}

void replaceByFractals(Operation *matrix, Value fractals) {
  for (Operation *user : llvm::to_vector(matrix->getUsers())) {
    auto view = dyn_cast<memref::SubViewOp>(user);
    if (view ? onlyReceivesRows(view) : isRowCopy(user))
      receiveRows(user, fractals, getAsIndexOpFoldResult(user->getContext(), 0));
    else if (view)
      replaceByFractals(view, fractalView(view, fractals));
    else if (isa<memref::CastOp>(user))
      replaceByFractals(user, fractals);
    // While both of its sides were matrices, a fixpipe had no need to say that it converts.
    else if (auto fixpipe = dyn_cast<hivm::FixpipeOp>(user);
             fixpipe && rankOf(fixpipe.getDst()) < 4 &&
             fixpipe.getDmaMode() == hivm::FixpipeDMAMode::NZ2NZ)
      fixpipe.setDmaMode(hivm::FixpipeDMAMode::NZ2ND);
  }
  matrix->getResult(0).replaceAllUsesWith(fractals);
  matrix->erase();
}

void layOut(memref::AllocOp alloc) {
  MemRefType type = alloc.getType();
  if (spaceOf(alloc) < Space::L1 || (type.getRank() != 2 && type.getRank() != 3) || isBias(alloc))
    return;
  if (!type.getElementType().isIntOrFloat() || type.getElementTypeBitWidth() < 8 ||
      !suitsFractals(alloc)) {
    emitWarning(alloc.getLoc(), "this buffer stays row-major, which only the model of the chip "
                                "accepts: one of its uses has no form on fractals");
    return;
  }
  Builder b(alloc.getLoc(), alloc);
  int64_t columns = fractalColumns(alloc);
  Extents sizes = inFractals(b, getMixedValues(type.getShape(), alloc.getDynamicSizes(), b),
                             columns, {b.getIndexAttr(fractalRows), b.getIndexAttr(columns)});
  replaceByFractals(alloc,
                    b.create<memref::AllocOp>(sizes, type.getElementType(), type.getMemorySpace()));
}

struct InferDataLayout : impl::InferDataLayoutBase<InferDataLayout> {
  void runOnOperation() override {
    SmallVector<memref::AllocOp> buffers;
    getOperation().walk([&](Operation *op) {
      if (auto alloc = dyn_cast<memref::AllocOp>(op))
        buffers.push_back(alloc);
      else if (auto mmad = dyn_cast<hivm::MmadL1Op>(op))
        setExtents(mmad);
      else if (isa<memref::CopyOp, hivm::LoadOp, hivm::StoreOp, hivm::CopyOp, hivm::NZ2NDOp>(op))
        convertTransfer(op);
    });
    llvm::for_each(buffers, layOut);
  }
};

} // namespace
} // namespace foothill
