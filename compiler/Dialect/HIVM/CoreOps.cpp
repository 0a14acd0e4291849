#include "compiler/Dialect/HIVM/HIVM.h"
#include "compiler/Dialect/HIVM/Verify.h"

#include "mlir/IR/Builders.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::hivm;
using namespace mlir::hivm::detail;

void DebugOp::getEffects(SmallVectorImpl<MemoryEffects::EffectInstance> &effects) {
  if (isa<MemRefType>(getArg().getType()))
    effects.emplace_back(MemoryEffects::Read::get(), &getArgMutable());
  effects.emplace_back(MemoryEffects::Write::get());
}

LogicalResult PointerCastOp::verify() {
  if (getAddrs().empty())
    return emitOpError("needs an address");
  // A buffer of unknown length may leave its sizes out.
  if (getDynamicSizes().empty())
    return success();
  return verifyCount(*this, "sizes", getDynamicSizes().size(), getType().getNumDynamicDims());
}

LogicalResult BitcastOp::verify() {
  Type from = getElementTypeOrSelf(getSrc());
  Type to = getElementTypeOrSelf(getType());
  // In GM a bit takes a byte.
  bool isBytesOfBits =
      spaceOf(getSrc().getType()) == foothill::Space::GM && from.isInteger(1) && to.isInteger(8);
  if (!isBytesOfBits && (!from.isIntOrFloat() || !to.isIntOrFloat() ||
                         from.getIntOrFloatBitWidth() != to.getIntOrFloatBitWidth()))
    return emitOpError("expects element types of one width, but has ") << from << " and " << to;
  if (isa<MemRefType>(getSrc().getType()) != isa<MemRefType>(getType()) ||
      failed(verifyCompatibleShape(getSrc().getType(), getType())))
    return emitOpError("may change only the element type");
  return success();
}

LogicalResult ConvertLayoutOp::verify() {
  size_t unknown = llvm::count(getStaticOutputShape(), ShapedType::kDynamic);
  return success(
      succeeded(verifyElementTypes(*this, getSource(), getResult())) &&
      succeeded(verifyCount(*this, "dynamic extents", getOutputShape().size(), unknown)));
}

#define GET_OP_CLASSES
#include "compiler/Dialect/HIVM/CoreOps.cpp.inc"

void HIVMDialect::addCoreOps() {
  addOperations<
#define GET_OP_LIST
#include "compiler/Dialect/HIVM/CoreOps.cpp.inc"
      >();
}
