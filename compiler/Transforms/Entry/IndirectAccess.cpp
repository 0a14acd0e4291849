#include "compiler/Transforms/Entry/Builtins.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;

namespace foothill {
namespace {

/// Gives the new value of the tensor that the loops carry, if they carry one.
using ElementAccess =
    function_ref<scf::ValueVector(ValueRange position, Value offset, ValueRange carried)>;

scf::ForOp forEachUnmasked(ImplicitLocOpBuilder &builder, const IndirectAccess &access,
                           ValueRange carried, ElementAccess body) {
  auto indices = [&](ArrayRef<OpFoldResult> values) {
    return getValueOrCreateConstantIndexOp(builder, builder.getLoc(), values);
  };
  SmallVector<OpFoldResult> sizes =
      tensor::getMixedSizes(builder, builder.getLoc(), access.offsets);
  SmallVector<OpFoldResult> zeros(sizes.size(), builder.getIndexAttr(0));
  SmallVector<OpFoldResult> ones(sizes.size(), builder.getIndexAttr(1));
  auto element = [&](OpBuilder &, Location, ValueRange position, ValueRange old) {
    auto perform = [&] {
      Value offset = builder.create<tensor::ExtractOp>(access.offsets, position);
      return body(position, builder.create<arith::IndexCastOp>(builder.getIndexType(), offset),
                  old);
    };
    if (!access.mask)
      return perform();
    Value flag = builder.create<tensor::ExtractOp>(access.mask, position);
    Value isSet = builder.create<arith::CmpIOp>(
        arith::CmpIPredicate::ne, flag, builder.create<arith::ConstantIntOp>(0, flag.getType()));
    ValueRange results =
        builder
            .create<scf::IfOp>(
                isSet, [&](OpBuilder &, Location) { builder.create<scf::YieldOp>(perform()); },
                [&](OpBuilder &, Location) { builder.create<scf::YieldOp>(old); })
            .getResults();
    return scf::ValueVector(results);
  };
  return scf::buildLoopNest(builder, builder.getLoc(), indices(zeros), indices(sizes),
                            indices(ones), carried, element)
      .loops.front();
}

} // namespace

bool IndirectAccess::isWellFormed() const {
  auto memory = dyn_cast<MemRefType>(pointer.getType());
  auto shape = dyn_cast<RankedTensorType>(offsets.getType());
  auto follows = [&](Value tensor) {
    return isa<RankedTensorType>(tensor.getType()) &&
           succeeded(verifyCompatibleShape(tensor.getType(), shape));
  };
  return memory && memory.getRank() == 1 && shape && shape.getRank() != 0 &&
         shape.getElementType().isSignlessInteger() && follows(values) &&
         getElementTypeOrSelf(values) == memory.getElementType() &&
         (!mask || (follows(mask) && getElementTypeOrSelf(mask).isSignlessInteger()));
}

Operation *IndirectAccess::load(ImplicitLocOpBuilder &builder) const {
  return forEachUnmasked(
      builder, *this, values, [&](ValueRange position, Value offset, ValueRange old) {
        Value loaded = builder.create<memref::LoadOp>(pointer, offset);
        return scf::ValueVector{builder.create<tensor::InsertOp>(loaded, old[0], position)};
      });
}

Operation *IndirectAccess::store(ImplicitLocOpBuilder &builder) const {
  return forEachUnmasked(builder, *this, {}, [&](ValueRange position, Value offset, ValueRange) {
    builder.create<memref::StoreOp>(builder.create<tensor::ExtractOp>(values, position), pointer,
                                    offset);
    return scf::ValueVector();
  });
}

} // namespace foothill
