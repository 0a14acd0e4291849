// Reductions and scans, which in Triton have any combiner and no initial value.
#include "compiler/Conversion/TritonToLinalg/Lowering.h"
#include "compiler/Dialect/HFusion/HFusion.h"
#include "models/Access.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;

namespace foothill::triton {
namespace {

/// The one op that a combiner consists of, or null.
Operation *soleOp(Block &body) {
  Operation &op = body.front();
  bool isSole = llvm::hasNItems(body, 2) && body.getNumArguments() == 2 &&
                op.getNumOperands() == 2 && op.getNumResults() == 1 &&
                body.back().getOperand(0) == op.getResult(0) &&
                llvm::is_contained(op.getOperands(), body.getArgument(0)) &&
                llvm::is_contained(op.getOperands(), body.getArgument(1));
  return isSole ? &op : nullptr;
}

bool hasIdentity(Operation *op) {
  using namespace arith;
  return isa_and_present<AddFOp, AddIOp, MulFOp, MulIOp, MaximumFOp, MinimumFOp, MaxNumFOp,
                         MinNumFOp, MaxSIOp, MinSIOp, MaxUIOp, MinUIOp, AndIOp, OrIOp, XOrIOp>(op);
}

Values combine(OpBuilder &b, Block &body, ValueRange earlier, ValueRange later) {
  IRMapping mapping;
  mapping.map(body.getArguments().take_front(earlier.size()), earlier);
  mapping.map(body.getArguments().drop_front(earlier.size()), later);
  for (Operation &op : body.without_terminator())
    b.clone(op, mapping);
  return llvm::map_to_vector(body.back().getOperands(),
                             [&](Value v) { return mapping.lookupOrDefault(v); });
}

Values slices(Builder &b, ValueRange tiles, unsigned axis, int64_t first, int64_t count) {
  Extents extents = extentsOf(b, tiles[0].getType());
  Extents offsets(extents.size(), b.getIndexAttr(0)), strides(extents.size(), b.getIndexAttr(1));
  offsets[axis] = b.getIndexAttr(first);
  extents[axis] = b.getIndexAttr(count);
  return llvm::map_to_vector(tiles, [&](Value tile) {
    return b.createOrFold<tensor::ExtractSliceOp>(tile, offsets, extents, strides);
  });
}

Values emptyLike(Builder &b, ValueRange tiles, const Extents &extents) {
  return llvm::map_to_vector(tiles, [&](Value tile) {
    return arrays::emptyTensor(b, extents, getElementTypeOrSelf(tile));
  });
}

/// Combines the two halves of an axis on the vector unit, for as long as they start on a block.
Values halve(Builder &b, Block &body, Values tiles, unsigned axis) {
  while (true) {
    ArrayRef<int64_t> shape = tt::shapeOf(tiles[0].getType());
    int64_t half = shape[axis] / 2,
            elements = half * ShapedType::getNumElements(shape.drop_front(axis + 1));
    if (shape[axis] % 2 != 0 || llvm::any_of(tiles, [&](Value tile) {
          return elements * getElementTypeOrSelf(tile).getIntOrFloatBitWidth() % blockBits != 0;
        }))
      return tiles;
    Values inputs = slices(b, tiles, axis, 0, half);
    inputs.append(slices(b, tiles, axis, half, half));
    size_t count = tiles.size();
    SmallVector<AffineMap> maps(3 * count, b.getMultiDimIdentityMap(shape.size()));
    tiles =
        arrays::makeGeneric(b, inputs, emptyLike(b, tiles, extentsOf(b, inputs[0].getType())), maps,
                            [&](ValueRange x) {
                              return combine(b, body, x.take_front(count), x.slice(count, count));
                            })
            .getResults();
  }
}

linalg::ReduceOp reduceInto(Builder &b, tt::ReduceOp op, ValueRange tiles, ValueRange inits) {
  return b.create<linalg::ReduceOp>(tiles, inits, ArrayRef<int64_t>(op.getAxis()),
                                    [&](OpBuilder &inner, Location loc, ValueRange x) {
                                      inner.create<linalg::YieldOp>(
                                          loc, combine(inner, op.getCombiner().front(),
                                                       x.drop_front(tiles.size()),
                                                       x.take_front(tiles.size())));
                                    });
}

/// An extreme with its position, if that is what the combiner finds.
std::optional<Values> asArgReduction(Builder &b, tt::ReduceOp op, const Extents &extents) {
  linalg::ReduceOp trial = reduceInto(b, op, op.getInputs(), emptyLike(b, op.getInputs(), extents));
  IRRewriter rewriter(b);
  arrays::Rewrite rewrite(trial, rewriter);
  if (succeeded(arrays::raiseArgReduction(rewrite, trial)))
    return op->getPrevNode()->getResults();
  trial.erase();
  return std::nullopt;
}

Values reduceTiles(Builder &b, tt::ReduceOp op) {
  Block &body = op.getCombiner().front();
  Extents extents = extentsOf(b, op->getResult(0).getType());
  if (hasIdentity(soleOp(body)))
    return reduceInto(b, op, op.getInputs(), emptyLike(b, op.getInputs(), extents)).getResults();
  if (std::optional<Values> found = asArgReduction(b, op, extents))
    return *found;
  unsigned axis = op.getAxis();
  Values tiles = halve(b, body, op.getInputs(), axis);
  Values firsts = llvm::map_to_vector(slices(b, tiles, axis, 0, 1), [&](Value first) {
    Value copy = arrays::mapInto(b, first, emptyLike(b, first, extentsOf(b, first.getType()))[0],
                                 [](ValueRange x) { return Values{x[0]}; });
    return arrays::reshape(b, copy, extents);
  });
  int64_t rest = tt::shapeOf(tiles[0].getType())[axis] - 1;
  return rest == 0
             ? firsts
             : Values(reduceInto(b, op, slices(b, tiles, axis, 1, rest), firsts).getResults());
}

} // namespace

Values lowerReduce(Builder &b, tt::ReduceOp op) {
  Values results = reduceTiles(b, op);
  if (!isa<TensorType>(op->getResult(0).getType()))
    for (Value &result : results)
      result = b.create<tensor::ExtractOp>(result, ValueRange());
  return results;
}

Values lowerScan(Builder &b, tt::ScanOp op) {
  Block &body = op.getCombiner().front();
  int64_t axis = op.getAxis();
  Value first = op.getInputs()[0];
  Operation *sole = getElementTypeOrSelf(first).isInteger(1) ? nullptr : soleOp(body);
  if (isa_and_present<arith::AddFOp, arith::AddIOp>(sole))
    return {b.create<hfusion::CumsumOp>(first.getType(), first, ArrayRef(axis), op.getReverse())};
  if (isa_and_present<arith::MulFOp, arith::MulIOp>(sole))
    return {b.create<hfusion::CumprodOp>(first.getType(), first, ArrayRef(axis), op.getReverse())};

  emitRemark(op.getLoc(),
             "this scan runs on the scalar unit, because it is neither a sum nor a product");
  auto number = [&](int64_t value) -> Value { return b.create<arith::ConstantIndexOp>(value); };
  ArrayRef<int64_t> shape = tt::shapeOf(first.getType());
  Values lows(shape.size(), number(0)), steps(shape.size(), number(1));
  lows[axis] = steps[axis];
  auto step = [&](OpBuilder &, Location, ValueRange place, ValueRange tiles) {
    Values here = place, before = place;
    if (op.getReverse())
      here[axis] = b.create<arith::SubIOp>(number(shape[axis] - 1), place[axis]);
    before[axis] = b.create<arith::AddIOp>(here[axis], number(op.getReverse() ? 1 : -1));
    auto elementsAt = [&](ValueRange at) {
      return llvm::map_to_vector(
          tiles, [&](Value tile) -> Value { return b.create<tensor::ExtractOp>(tile, at); });
    };
    Values earlier = elementsAt(before), later = elementsAt(here);
    scf::ValueVector updated;
    for (auto [element, tile] : llvm::zip(combine(b, body, earlier, later), tiles))
      updated.push_back(b.create<tensor::InsertOp>(element, tile, here));
    return updated;
  };
  return scf::buildLoopNest(b, b.getLoc(), lows, llvm::map_to_vector(shape, number), steps,
                            op.getInputs(), step)
      .results;
}

} // namespace foothill::triton
