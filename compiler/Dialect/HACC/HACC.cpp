#include "compiler/Dialect/HACC/HACC.h"
#include "compiler/Dialect/HACC/TargetCache.h"

#include "mlir/Dialect/DLTI/DLTI.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::hacc;

#include "compiler/Dialect/HACC/Dialect.cpp.inc"
#include "compiler/Dialect/HACC/Enums.cpp.inc"
#define GET_ATTRDEF_CLASSES
#include "compiler/Dialect/HACC/Attrs.cpp.inc"

void HACCDialect::initialize() {
  targets = std::make_shared<TargetCache>();
  addAttributes<
#define GET_ATTRDEF_LIST
#include "compiler/Dialect/HACC/Attrs.cpp.inc"
      >();
}

bool hacc::isEntry(Operation *function) {
  return function->hasAttr(entryAttrName) || function->hasAttr("global_kernel");
}

void hacc::setEntry(Operation *function) {
  function->setAttr(entryAttrName, UnitAttr::get(function->getContext()));
}

static bool hasKind(Operation *function, HACCFuncType kind) {
  auto stated = function->getAttrOfType<HACCFuncTypeAttr>(HACCFuncTypeAttr::name);
  return stated && stated.getFunctionKind() == kind;
}

bool hacc::isHost(Operation *function) { return hasKind(function, HACCFuncType::HOST); }
bool hacc::isDevice(Operation *function) { return hasKind(function, HACCFuncType::DEVICE); }

void hacc::setKind(Operation *function, HACCFuncType kind) {
  function->setAttr(HACCFuncTypeAttr::name, HACCFuncTypeAttr::get(function->getContext(), kind));
}

std::optional<HostFuncType> hacc::hostFuncType(Operation *function) {
  auto stated = function->getAttrOfType<HostFuncTypeAttr>(HostFuncTypeAttr::name);
  return stated ? std::optional(stated.getHostFuncType()) : std::nullopt;
}

std::optional<KernelArgType> hacc::argumentRole(FunctionOpInterface function, unsigned index) {
  auto stated = function.getArgAttrOfType<KernelArgTypeAttr>(index, KernelArgTypeAttr::name);
  return stated ? std::optional(stated.getArgType()) : std::nullopt;
}

void hacc::setArgumentRole(FunctionOpInterface function, unsigned index, KernelArgType role) {
  function.setArgAttr(index, KernelArgTypeAttr::name,
                      KernelArgTypeAttr::get(function.getContext(), role));
}

BlockArgument hacc::findArgument(FunctionOpInterface function, KernelArgType role) {
  for (BlockArgument argument : function.getArguments())
    if (argumentRole(function, argument.getArgNumber()) == role)
      return argument;
  return nullptr;
}

std::optional<int64_t> hacc::blockDim(Operation *function) {
  auto stated = function->getAttrOfType<IntegerAttr>(blockDimAttrName);
  return stated ? std::optional(stated.getValue().getSExtValue()) : std::nullopt;
}

void hacc::setBlockDim(Operation *function, int64_t blocks) {
  function->setAttr(blockDimAttrName, Builder(function->getContext()).getI64IntegerAttr(blocks));
}
