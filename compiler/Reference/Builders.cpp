#include "compiler/Reference/Lowering.h"

#include "mlir/Conversion/LLVMCommon/MemRefBuilder.h"
#include "mlir/Conversion/LLVMCommon/TypeConverter.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/IR/Iterators.h"

using namespace mlir;
using namespace foothill::arrays;

namespace foothill::reference {

Value call(Builder &b, StringRef name, Type result, ValueRange operands) {
  auto module = b.getBlock()->getParentOp()->getParentOfType<ModuleOp>();
  auto callee = module.lookupSymbol<func::FuncOp>(name);
  if (!callee) {
    FunctionType type = b.getFunctionType(operands, result ? TypeRange(result) : TypeRange());
    callee = OpBuilder::atBlockBegin(module.getBody()).create<func::FuncOp>(b.getLoc(), name, type);
    callee.setPrivate();
  }
  auto made = b.create<func::CallOp>(callee, operands);
  return result ? made.getResult(0) : Value();
}

Value word(Builder &b, int64_t index) {
  return call(b, "word", b.getI64Type(), constant(b, b.getI64Type(), index));
}

Value addressOf(Builder &b, Value buffer) {
  return convert(b, b.create<memref::ExtractAlignedPointerAsIndexOp>(buffer), b.getI64Type());
}

Value memrefAt(Builder &b, MemRefType type, Value address, const Extents &extents) {
  Location location = b.getLoc();
  Type i64 = b.getI64Type();
  auto asWord = [&](OpFoldResult value) { return convert(b, asIndex(b, value), i64); };
  LLVMTypeConverter converter(b.getContext());
  auto descriptor = MemRefDescriptor::undef(
      b, location, converter.convertType(MemRefType::get(type.getShape(), b.getI8Type())));
  Value pointer = b.create<LLVM::IntToPtrOp>(b.getType<LLVM::LLVMPointerType>(), address);
  descriptor.setAllocatedPtr(b, location, pointer);
  descriptor.setAlignedPtr(b, location, pointer);

  auto [strides, offset] = getStridesAndOffset(type);
  descriptor.setConstantOffset(b, location, ShapedType::isDynamic(offset) ? 0 : offset);
  OpFoldResult dense = b.getIndexAttr(1);
  for (int64_t axis = type.getRank() - 1; axis >= 0; --axis) {
    OpFoldResult stride =
        ShapedType::isDynamic(strides[axis]) ? dense : b.getIndexAttr(strides[axis]);
    descriptor.setSize(b, location, axis, asWord(extents[axis]));
    descriptor.setStride(b, location, axis, asWord(stride));
    dense =
        compute(b, b.getAffineSymbolExpr(0) * b.getAffineSymbolExpr(1), {stride, extents[axis]});
  }
  return b.create<UnrealizedConversionCastOp>(type, Value(descriptor)).getResult(0);
}

Value newBuffer(Builder &b, const Extents &extents, Type element) {
  return b.create<memref::AllocOp>(extents, element);
}

void forEach(Builder &b, const Extents &extents, function_ref<void(Values)> body) {
  OpBuilder::InsertionGuard guard(b);
  Value zero = asIndex(b, b.getIndexAttr(0)), one = asIndex(b, b.getIndexAttr(1));
  Values position;
  for (OpFoldResult extent : extents) {
    auto loop = b.create<scf::ForOp>(zero, asIndex(b, extent), one);
    position.push_back(loop.getInductionVar());
    b.setInsertionPointToStart(loop.getBody());
  }
  body(position);
}

} // namespace foothill::reference
