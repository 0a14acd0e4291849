#include "compiler/Dialect/HIVM/VectorCalls.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

using namespace mlir;

static func::FuncOp calleeOf(func::CallOp call) {
  return SymbolTable::lookupNearestSymbolFrom<func::FuncOp>(call, call.getCalleeAttr());
}

static bool mayBeWritten(Value memref) {
  return llvm::any_of(memref.getUsers(), [&](Operation *user) {
    auto effects = dyn_cast<MemoryEffectOpInterface>(user);
    if (!effects || user->hasTrait<OpTrait::IsTerminator>() ||
        effects.getEffectOnValue<MemoryEffects::Write>(memref))
      return true;
    return llvm::any_of(user->getResults(), [](Value result) {
      return isa<BaseMemRefType>(result.getType()) && mayBeWritten(result);
    });
  });
}

bool hivm::isVectorFunction(Operation *function) {
  return isa_and_present<func::FuncOp>(function) && function->hasAttr(vectorFunctionAttrName);
}

bool hivm::isVectorCall(Operation *op) {
  auto call = dyn_cast<func::CallOp>(op);
  return call && (op->hasAttr(vectorFunctionAttrName) || isVectorFunction(calleeOf(call)));
}

bool hivm::isWrittenByCall(Operation *call, Value operand) {
  func::FuncOp callee = calleeOf(cast<func::CallOp>(call));
  if (!callee || callee.isExternal())
    return true;
  for (auto [given, argument] : llvm::zip(call->getOperands(), callee.getArguments()))
    if (given == operand && mayBeWritten(argument))
      return true;
  return false;
}
