#include "compiler/Pipelines/VectorEntry.h"

#include "compiler/Dialect/HACC/HACC.h"
#include "compiler/Dialect/HIVM/HIVM.h"
#include "compiler/Dialect/HIVM/VectorCalls.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/ImplicitLocOpBuilder.h"
#include "llvm/ADT/StringSet.h"

using namespace mlir;

namespace foothill {

/// The dense buffer that holds a view: of its shape, or flat if it has a layout of its own.
static std::optional<MemRefType> bufferFor(MemRefType view) {
  SmallVector<int64_t> strides;
  int64_t last = 0;
  if (!view.hasStaticShape() || failed(getStridesAndOffset(view, strides, last)) ||
      llvm::any_of(strides, [](int64_t stride) { return stride < 0; }))
    return std::nullopt;
  if (view.getLayout().isIdentity() && view.getRank() > 0)
    return view;
  last = std::max<int64_t>(last, 0);
  for (auto [size, stride] : llvm::zip(view.getShape(), strides))
    last += std::max<int64_t>(size - 1, 0) * stride;
  return MemRefType::get({last + 1}, view.getElementType(), AffineMap(), view.getMemorySpace());
}

static Value viewOf(ImplicitLocOpBuilder &b, Value buffer, MemRefType view) {
  if (buffer.getType() == view)
    return buffer;
  auto [strides, offset] = getStridesAndOffset(view);
  offset = std::max<int64_t>(offset, 0);
  auto placed = MemRefType::get(view.getShape(), view.getElementType(),
                                StridedLayoutAttr::get(b.getContext(), offset, strides),
                                view.getMemorySpace());
  return b.createOrFold<memref::CastOp>(
      view, b.create<memref::ReinterpretCastOp>(placed, buffer, offset, view.getShape(), strides));
}

/// Whether it has `ave` ops, or else only scalar work on UB.
static bool isOnRegisters(func::FuncOp function) {
  auto isScalarOrInUb = [](Type type) {
    return !isa<ShapedType>(type) || hivm::spaceOf(type) == Space::UB;
  };
  bool hasAve = false;
  bool isScalar =
      function.getNumResults() == 0 && llvm::all_of(function.getArgumentTypes(), isScalarOrInUb);
  function.getBody().walk([&](Operation *op) {
    const StringRef dialect = op->getName().getDialectNamespace();
    hasAve |= dialect == "ave";
    isScalar &= llvm::is_contained({"arith", "affine", "math", "memref", "scf", "func"}, dialect) &&
                !isa<memref::CopyOp, memref::AllocOp, func::CallOp>(op) &&
                llvm::all_of(op->getResultTypes(), isScalarOrInUb);
  });
  return hasAve || isScalar;
}

void unmarkTileFunctions(ModuleOp module) {
  llvm::StringSet<> unmarked;
  for (auto function : module.getOps<func::FuncOp>())
    if (hivm::isVectorFunction(function) && !function.isExternal() && !isOnRegisters(function)) {
      function->removeAttr(hivm::vectorFunctionAttrName);
      unmarked.insert(function.getName());
    }
  module.walk([&](func::CallOp call) {
    if (unmarked.contains(call.getCallee()))
      call->removeAttr(hivm::vectorFunctionAttrName);
  });
}

LogicalResult wrapVectorFunction(func::FuncOp function) {
  SmallVector<Type> types(function.getArgumentTypes());
  for (Type &type : types) {
    auto view = dyn_cast<MemRefType>(type);
    if (isa<ShapedType>(type) && (!view || hivm::spaceOf(type) != Space::UB || !bufferFor(view)))
      return function.emitError("a vector function runs on its own only on scalars, and on "
                                "memrefs in UB of known sizes and strides; call this one from a "
                                "kernel, as it takes ")
             << type;
    if (view)
      type = hivm::withSpace(*bufferFor(view), Space::GM);
  }

  ImplicitLocOpBuilder b(function.getLoc(), function);
  const std::string name = function.getName().str();
  function.setName(name + ".vf");
  function.setPrivate();
  function->removeAttr(hacc::entryAttrName);
  auto kernel = b.create<func::FuncOp>(name, b.getFunctionType(types, {}));
  hacc::setEntry(kernel);
  b.setInsertionPointToStart(kernel.addEntryBlock());

  SmallVector<Value> buffers, operands;
  for (auto [own, given] : llvm::zip(function.getArguments(), kernel.getArguments())) {
    given.setLoc(own.getLoc());
    auto view = dyn_cast<MemRefType>(own.getType());
    buffers.push_back(view ? b.create<memref::AllocOp>(own.getLoc(), *bufferFor(view)) : Value());
    if (view)
      b.create<hivm::LoadOp>(given, buffers.back());
    operands.push_back(view ? viewOf(b, buffers.back(), view) : given);
  }
  b.create<hivm::PipeBarrierOp>(Pipe::All);
  auto call = b.create<func::CallOp>(function, operands);
  b.create<hivm::PipeBarrierOp>(Pipe::All);
  for (auto [buffer, operand, given] : llvm::zip(buffers, operands, kernel.getArguments()))
    if (buffer && hivm::isWrittenByCall(call, operand))
      b.create<hivm::StoreOp>(buffer, given);
  b.create<func::ReturnOp>();
  return success();
}

} // namespace foothill
