#include "compiler/Transforms/Cube/Chains.h"
#include "compiler/Dialect/HACC/TargetOf.h"
#include "compiler/Dialect/HIVM/Dialect.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;

namespace foothill::cube {

std::optional<CubeTypes> cubeTypesOf(Operation *op) {
  if (!isa<linalg::MatmulOp, linalg::MatmulTransposeAOp, linalg::MatmulTransposeBOp>(op) ||
      !cast<linalg::LinalgOp>(op).hasPureTensorSemantics())
    return std::nullopt;
  Type left = getElementTypeOrSelf(op->getOperand(0));
  Type right = getElementTypeOrSelf(op->getOperand(1));
  Type result = getElementTypeOrSelf(op->getOperand(2));
  auto isOnCube = [&](Type type) {
    std::optional<DType> element = hivm::dtypeOf(type);
    return element && targetOf(op).cubeAccumulator(*element);
  };
  Builder builder(op->getContext());
  if (left.isSignlessInteger(8) && right == left) {
    auto extension = op->getAttrOfType<linalg::TypeFnAttr>("cast");
    // Sums of bytes are exact in f32 as long as they are small, but not in narrower floats.
    if ((extension && extension.getValue() == linalg::TypeFn::cast_unsigned) || !isOnCube(left) ||
        !(result.isF32() || result.isSignlessInteger()))
      return std::nullopt;
    return CubeTypes{left, builder.getI32Type()};
  }
  auto fitsResult = [&](Type factor) {
    return isa<FloatType>(factor) && isa<FloatType>(result) && !result.isF64() &&
           (factor == result || factor.getIntOrFloatBitWidth() < result.getIntOrFloatBitWidth());
  };
  if (!fitsResult(left) || !fitsResult(right))
    return std::nullopt;
  Type single = builder.getF32Type();
  bool areBytes = left.getIntOrFloatBitWidth() == 8 && right.getIntOrFloatBitWidth() == 8;
  if ((left == right || areBytes) && isOnCube(left) && isOnCube(right))
    return CubeTypes{left, single};
  auto fitsHalf = [](Type type) { return type.isF16() || type.getIntOrFloatBitWidth() == 8; };
  Type common = fitsHalf(left) && fitsHalf(right) ? builder.getF16Type() : single;
  return isOnCube(common) ? std::optional(CubeTypes{common, single}) : std::nullopt;
}

namespace {

/// Follows an accumulator forwards. Each method gives the value that it becomes, or null.
struct Follower {
  Type accumulator;
  SmallVector<linalg::LinalgOp> products = {};

  Value toEnd(Value value) {
    while (Value next = attempt([&] { return step(value); }))
      value = next;
    return value;
  }

  Value through(OpOperand &use) {
    Operation *user = use.getOwner();
    if (std::optional<CubeTypes> types = cubeTypesOf(user)) {
      if (use.getOperandNumber() != 2 || types->accumulator != accumulator)
        return nullptr;
      products.push_back(cast<linalg::LinalgOp>(user));
      return user->getResult(0);
    }
    auto loop = dyn_cast<scf::ForOp>(user);
    BlockArgument carried = loop ? loop.getTiedLoopRegionIterArg(&use) : nullptr;
    if (!carried)
      return nullptr;
    Value last = toEnd(carried);
    if (!last.hasOneUse() || &*last.use_begin() != loop.getTiedLoopYieldedValue(carried))
      return nullptr;
    return loop.getTiedLoopResult(carried);
  }

  /// A step that fails, or that passes no product, is not taken.
  Value attempt(function_ref<Value()> advance) {
    size_t count = products.size();
    Value next = advance();
    if (next && products.size() > count)
      return next;
    products.truncate(count);
    return nullptr;
  }

private:
  Value step(Value value) {
    SmallVector<OpOperand *> uses = llvm::to_vector(llvm::make_pointer_range(value.getUses()));
    if (uses.size() == 1 && uses[0]->getOwner()->getBlock() == value.getParentBlock())
      return through(*uses[0]);
    if (uses.size() != 2 || uses[0]->getOwner()->getBlock() == uses[1]->getOwner()->getBlock())
      return nullptr;
    auto branch = dyn_cast<scf::IfOp>(uses[0]->getOwner()->getParentOp());
    if (!branch || branch->getBlock() != value.getParentBlock())
      return nullptr;
    Value first = throughArm(*uses[0], branch);
    return first == throughArm(*uses[1], branch) ? first : nullptr;
  }

  Value throughArm(OpOperand &use, scf::IfOp branch) {
    OpOperand *last = &use;
    if (use.getOwner()->getParentOp() != branch)
      return nullptr;
    if (Value next = attempt([&] { return through(use); })) {
      Value end = toEnd(next);
      if (!end.hasOneUse())
        return nullptr;
      last = &*end.use_begin();
    }
    bool isYielded =
        isa<scf::YieldOp>(last->getOwner()) && last->getOwner()->getParentOp() == branch;
    return isYielded ? branch.getResult(last->getOperandNumber()) : nullptr;
  }
};

} // namespace

Chain chainFrom(linalg::LinalgOp product) {
  SmallVector<OpOperand *> starts = {product.getDpsInitOperand(0)};
  while (auto carried = dyn_cast<BlockArgument>(starts.back()->get())) {
    auto loop = dyn_cast<scf::ForOp>(carried.getOwner()->getParentOp());
    if (!loop)
      break;
    starts.push_back(loop.getTiedLoopInit(carried));
  }
  // The outermost start is tried first. The innermost, the product's own, always succeeds.
  for (;; starts.pop_back()) {
    Follower follower{cubeTypesOf(product)->accumulator};
    Value next = follower.attempt([&] { return follower.through(*starts.back()); });
    if (next && llvm::is_contained(follower.products, product)) {
      Value end = follower.toEnd(next);
      return {starts.back(), end, std::move(follower.products)};
    }
  }
}

} // namespace foothill::cube
