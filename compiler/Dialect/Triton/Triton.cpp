#include "compiler/Dialect/Triton/Triton.h"

#include "mlir/IR/Builders.h"
#include "mlir/IR/DialectImplementation.h"
#include "mlir/Interfaces/FunctionImplementation.h"
#include "llvm/ADT/TypeSwitch.h"

#include "compiler/Dialect/Triton/Dialect.cpp.inc"
#include "compiler/Dialect/Triton/Enums.cpp.inc"
#define GET_TYPEDEF_CLASSES
#include "compiler/Dialect/Triton/Types.cpp.inc"
#define GET_OP_CLASSES
#include "compiler/Dialect/Triton/Triton.cpp.inc"

namespace mlir::tt {

void TritonDialect::initialize() {
  addTypes<PointerType, DescriptorType>();
  addOperations<
#define GET_OP_LIST
#include "compiler/Dialect/Triton/Triton.cpp.inc"
      >();
}

ParseResult FuncOp::parse(OpAsmParser &parser, OperationState &state) {
  auto buildType = [](Builder &builder, ArrayRef<Type> inputs, ArrayRef<Type> results,
                      function_interface_impl::VariadicFlag,
                      std::string &) { return builder.getFunctionType(inputs, results); };
  return function_interface_impl::parseFunctionOp(
      parser, state, /*allowVariadic=*/false, getFunctionTypeAttrName(state.name), buildType,
      getArgAttrsAttrName(state.name), getResAttrsAttrName(state.name));
}

void FuncOp::print(OpAsmPrinter &printer) {
  function_interface_impl::printFunctionOp(printer, *this, /*isVariadic=*/false,
                                           getFunctionTypeAttrName(), getArgAttrsAttrName(),
                                           getResAttrsAttrName());
}

void ExternOp::getEffects(SmallVectorImpl<MemoryEffects::EffectInstance> &effects) {
  if (getPure())
    return;
  effects.emplace_back(MemoryEffects::Read::get());
  effects.emplace_back(MemoryEffects::Write::get());
}

} // namespace mlir::tt
