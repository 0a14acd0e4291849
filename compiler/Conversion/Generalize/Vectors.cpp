// Vectors, as tensors.
#include "compiler/Conversion/Generalize/Rewrites.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace foothill::arrays {

static RankedTensorType tensorLike(VectorType type) {
  return RankedTensorType::get(type.getShape(), type.getElementType());
}

/// Casts stand between vectors and tensors until every op is rewritten.
static Value castTo(Builder &b, Value value, Type type) {
  return b.create<UnrealizedConversionCastOp>(type, value).getResult(0);
}

static Value operandTensor(Builder &b, Value value) {
  auto type = dyn_cast<VectorType>(value.getType());
  return type ? castTo(b, value, tensorLike(type)) : value;
}

static Extents extentsOf(Builder &b, VectorType type) {
  return getAsIndexOpFoldResult(b.getContext(), type.getShape());
}

static OpFoldResult clamp(Builder &b, OpFoldResult value, OpFoldResult most) {
  AffineMap pair = b.getMultiDimIdentityMap(2);
  value = affine::makeComposedFoldedAffineMin(b, b.getLoc(), pair, {value, most});
  return affine::makeComposedFoldedAffineMax(b, b.getLoc(), pair, {value, b.getIndexAttr(0)});
}

/// The corner in which a mask is set, if it is known to be one.
static std::optional<Extents> cornerOf(Builder &b, Value mask) {
  if (auto fixed = mask.getDefiningOp<vector::ConstantMaskOp>())
    return getAsOpFoldResult(fixed.getMaskDimSizes());
  if (auto computed = mask.getDefiningOp<vector::CreateMaskOp>())
    return getAsOpFoldResult(computed.getOperands());
  return std::nullopt;
}

namespace {
/// The part of an array that a transfer touches. Lanes beyond the array are left out.
struct Window {
  Window(Builder &b, VectorTransferOpInterface op)
      : offsets(getAsOpFoldResult(op.getIndices())), sizes(offsets.size(), b.getIndexAttr(1)),
        strides(sizes), lanes(extentsOf(b, op.getVectorType())) {
    std::optional<Extents> corner = op.getMask() ? cornerOf(b, op.getMask()) : std::nullopt;
    Extents whole = extentsOf(b, op.getSource());
    SmallVector<AffineExpr> follows(sizes.size(), b.getAffineConstantExpr(0));
    for (auto [lane, expression] : llvm::enumerate(op.getPermutationMap().getResults())) {
      auto dimension = dyn_cast<AffineDimExpr>(expression);
      if (!dimension)
        continue;
      unsigned axis = dimension.getPosition();
      AffineExpr rest = b.getAffineSymbolExpr(0) - b.getAffineSymbolExpr(1);
      lanes[lane] = clamp(b, compute(b, rest, {whole[axis], offsets[axis]}), lanes[lane]);
      if (corner)
        lanes[lane] = clamp(b, (*corner)[lane], lanes[lane]);
      sizes[axis] = lanes[lane];
      follows[axis] = b.getAffineDimExpr(lane);
    }
    map = AffineMap::get(lanes.size(), 0, follows, b.getContext());
    if (op.getMask() && !corner)
      mask = arrays::corner(b, operandTensor(b, op.getMask()), lanes);
  }

  Value slice(Builder &b, Value array) const {
    if (isa<MemRefType>(array.getType()))
      return b.create<memref::SubViewOp>(array, offsets, sizes, strides);
    return b.create<tensor::ExtractSliceOp>(array, offsets, sizes, strides);
  }

  Extents offsets, sizes, strides, lanes;
  /// From the lanes to the slice.
  AffineMap map;
  /// Null unless it masks more than `lanes` say.
  Value mask;
};
} // namespace

/// Copies `values` into `output`, each by its map. Masked elements take `otherwise`, or
/// if that is null stay.
static Value copyLanes(Builder &b, Value values, AffineMap from, Value output, AffineMap to,
                       Value mask, Value otherwise) {
  AffineMap lanes = b.getMultiDimIdentityMap(from.getNumDims());
  if (!mask)
    return makeGeneric(b, values, output, {from, to}, [](ValueRange in) { return Values{in[0]}; })
        .getResult(0);
  return makeGeneric(b, {values, mask}, output, {from, lanes, to},
                     [&](ValueRange in) {
                       return Values{
                           b.create<arith::SelectOp>(in[1], in[0], otherwise ? otherwise : in[2])};
                     })
      .getResult(0);
}

static Value read(Builder &b, vector::TransferReadOp op) {
  Window window(b, op);
  Type type = op.getVectorType().getElementType();
  Value values =
      copyLanes(b, asTensor(b, window.slice(b, op.getSource())), window.map,
                emptyTensor(b, window.lanes, type), b.getMultiDimIdentityMap(window.lanes.size()),
                window.mask, op.getPadding());
  Value padding = fill(b, emptyTensor(b, extentsOf(b, op.getVectorType()), type), op.getPadding());
  return withCorner(b, padding, values);
}

/// The new tensor, or null after a write to a memref.
static Value write(Builder &b, vector::TransferWriteOp op) {
  Window window(b, op);
  Value values = corner(b, operandTensor(b, op.getVector()), window.lanes);
  Value slice = window.slice(b, op.getSource());
  if (!window.mask && op.getPermutationMap().isMinorIdentity())
    values = reshape(b, values, window.sizes);
  else
    values = copyLanes(b, values, b.getMultiDimIdentityMap(window.lanes.size()), asTensor(b, slice),
                       window.map, window.mask, nullptr);
  if (isa<TensorType>(slice.getType())) {
    values = b.createOrFold<tensor::CastOp>(slice.getType(), values);
    return b.create<tensor::InsertSliceOp>(values, op.getSource(), window.offsets, window.sizes,
                                           window.strides);
  }
  store(b, values, slice);
  return nullptr;
}

static Value broadcast(Builder &b, Value source, VectorType type) {
  source = operandTensor(b, source);
  Value output = emptyTensor(b, extentsOf(b, type), type.getElementType());
  int64_t added = type.getRank() - rankOf(source);
  AffineMap map = broadcastMap(source, type.getShape().drop_front(added)).shiftDims(added);
  return copyLanes(b, source, map, output, b.getMultiDimIdentityMap(type.getRank()), {}, {});
}

static Value reduce(Builder &b, Value source, Value start, ArrayRef<bool> isReduced,
                    vector::CombiningKind kind) {
  AffineMap all = b.getMultiDimIdentityMap(isReduced.size());
  llvm::SmallBitVector dropped(isReduced.size());
  for (auto [axis, reduced] : llvm::enumerate(isReduced))
    dropped[axis] = reduced;
  bool isScalar = !isa<VectorType>(start.getType());
  start = isScalar ? fill(b, emptyTensor(b, {}, start.getType()), start) : operandTensor(b, start);
  Value result = makeGeneric(b, operandTensor(b, source), start, {all, all.dropResults(dropped)},
                             [&](ValueRange in) {
                               return Values{makeArithReduction(b, b.getLoc(), kind, in[0], in[1])};
                             })
                     .getResult(0);
  return isScalar ? b.create<tensor::ExtractOp>(result, ValueRange()) : result;
}

static FailureOr<Value> decompose(Builder &b, Operation *vectorOp) {
  using namespace vector;
  if (auto transfer = dyn_cast<VectorTransferOpInterface>(vectorOp))
    if (isa<VectorType>(transfer.getShapedType().getElementType()) ||
        (transfer.getMask() && !transfer.getPermutationMap().isMinorIdentity()))
      return failure();
  return TypeSwitch<Operation *, FailureOr<Value>>(vectorOp)
      .Case([&](TransferReadOp op) { return read(b, op); })
      .Case([&](TransferWriteOp op) { return write(b, op); })
      .Case<BroadcastOp, SplatOp>(
          [&](auto op) { return broadcast(b, op.getOperand(), op.getType()); })
      .Case([&](ShapeCastOp op) {
        return reshape(b, operandTensor(b, op.getSource()), extentsOf(b, op.getType()));
      })
      .Case([&](TransposeOp op) {
        return transpose(b, operandTensor(b, op.getVector()), op.getPermutation());
      })
      .Case([&](MultiDimReductionOp op) {
        return reduce(b, op.getSource(), op.getAcc(), op.getReductionMask(), op.getKind());
      })
      .Case<ConstantMaskOp, CreateMaskOp>([&](auto op) {
        Extents corner = *cornerOf(b, op);
        return generate(b, extentsOf(b, op.getType()), b.getI1Type(), [&](Values position) {
          Value inside = constant(b, b.getI1Type(), 1);
          for (auto [index, limit] : llvm::zip(position, corner))
            inside = b.createOrFold<arith::AndIOp>(
                applyFunction(b, "lt", {index, asIndex(b, limit)}), inside);
          return inside;
        });
      })
      .Default([](Operation *) { return failure(); });
}

LogicalResult decomposeVectors(Operation *root) {
  SmallVector<Operation *> vectorOps;
  bool hasVectors = false;
  root->walk([&](Operation *op) {
    hasVectors |= llvm::any_of(op->getResultTypes(), llvm::IsaPred<VectorType>);
    if (isa_and_present<vector::VectorDialect>(op->getDialect()))
      vectorOps.push_back(op);
  });
  if (!hasVectors && vectorOps.empty())
    return success();

  // Users first, so that a transfer still sees the op that made its mask.
  for (Operation *op : llvm::reverse(vectorOps)) {
    Builder b(op->getLoc(), op);
    FailureOr<Value> result = decompose(b, op);
    if (failed(result))
      return op->emitOpError("is not supported");
    if (*result) {
      Type type = op->getResult(0).getType();
      if (auto lanes = dyn_cast<VectorType>(type))
        result = castTo(b, b.createOrFold<tensor::CastOp>(tensorLike(lanes), *result), type);
      op->getResult(0).replaceAllUsesWith(*result);
    }
    op->erase();
  }

  AttrTypeReplacer replacer;
  replacer.addReplacement(tensorLike);
  replacer.addReplacement([](DenseElementsAttr values) -> Attribute {
    auto type = dyn_cast<VectorType>(values.getType());
    return type ? values.reshape(tensorLike(type)) : values;
  });
  replacer.recursivelyReplaceElementsIn(root, /*replaceAttrs=*/true, /*replaceLocs=*/false,
                                        /*replaceTypes=*/true);
  root->walk([](UnrealizedConversionCastOp cast) {
    if (llvm::equal(cast.getOperandTypes(), cast.getResultTypes())) {
      cast.replaceAllUsesWith(cast.getInputs());
      cast.erase();
    }
  });
  return success();
}

} // namespace foothill::arrays
