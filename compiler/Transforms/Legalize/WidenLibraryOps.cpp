#include "compiler/Dialect/HIVM/HIVM.h"
#include "compiler/Dialect/HIVM/Instructions.h"
#include "compiler/Support/IR.h"
#include "compiler/Support/Shaped.h"
#include "compiler/Transforms/Legalize/Number.h"
#include "compiler/Transforms/Legalize/Splitter.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;

namespace foothill::legalize {
namespace {

/// The narrowest type from `type` on with the best support.
DType workingType(const hivm::InstructionKind &kind, DType type, const Target &target) {
  bool onlyChooses =
      llvm::is_contained({Function::Copy, Function::Min, Function::Max}, kind.function);
  // A scan that is cut into tiles carries its total in its own type, and must round only once.
  if (kind.opcode == Opcode::Scan && type == DType::F16 && !onlyChooses)
    type = DType::F32;
  DType best = type;
  for (DType wide : {DType::F16, DType::F32, DType::I16, DType::I32})
    if (holdsAllValues(wide, type) && (onlyChooses || wide != DType::F16) &&
        (onlyChooses || isFloat(wide) == isFloat(type)) &&
        supportOf(kind.opcode, kind.function, wide, target) <
            supportOf(kind.opcode, kind.function, best, target))
      best = wide;
  return best;
}

} // namespace

LogicalResult widenLibraryOp(Operation *op, const Context &context) {
  std::optional<hivm::InstructionKind> kind = hivm::instructionOf(op);
  if (!kind || (op->getNumResults() == 0 && !hasOnlyUBOperands(op)) ||
      !llvm::is_contained({Opcode::Reduce, Opcode::Scan, Opcode::Sort, Opcode::Gather},
                          kind->opcode))
    return success();
  OpOperand &source = op->getOpOperand(0);
  OpOperand &destination = *cast<DestinationStyleOpInterface>(op).getDpsInitOperand(0);
  Value original = destination.get();
  std::optional<DType> type = numberTypeOf(getElementTypeOrSelf(original), kind->isUnsigned);
  if (!type || !(isFloat(*type) || getElementTypeOrSelf(original).isSignlessInteger()))
    return success();
  DType wide = workingType(*kind, *type, context.target);
  Type element = signlessTypeOf(wide, op->getContext());

  ImplicitLocOpBuilder builder(op->getLoc(), op);
  auto temporaryLike = [&](Value model) {
    return createTemporary(builder, op, sizesOf(builder, model), element);
  };
  if (getElementTypeOrSelf(source.get()) != element) {
    // Ordered as a signed number, a set bit is -1.
    bool negates = *type == DType::I1 && !kind->isUnsigned &&
                   (kind->opcode == Opcode::Sort || kind->function == Function::Min ||
                    kind->function == Function::Max);
    auto widen = [&](ArrayRef<Number> x) {
      return negates ? -x[0].to(wide) : x[0].to(wide, kind->isUnsigned);
    };
    FailureOr<Value> widened =
        mapElements(builder, source.get(), temporaryLike(source.get()), widen, context);
    if (failed(widened))
      return failure();
    source.set(*widened);
  }
  if (wide == *type)
    return success();

  op->removeAttr("unsigned_src");
  destination.set(temporaryLike(original));
  SmallVector<OpOperand *> uses;
  if (op->getNumResults() != 0) {
    uses = llvm::to_vector(llvm::make_pointer_range(op->getResult(0).getUses()));
    op->getResult(0).setType(destination.get().getType());
  }
  auto narrow = [&](ArrayRef<Number> x) {
    if (isFloat(wide))
      return x[0].to(*type);
    return *type == DType::I1 ? unequal(x[0] & 1, 0) : x[0].wrapTo(*type);
  };
  builder.setInsertionPointAfter(op);
  FailureOr<Value> result = mapElements(builder, writtenBy(cast<DestinationStyleOpInterface>(op)),
                                        original, narrow, context);
  if (failed(result))
    return failure();
  for (OpOperand *use : uses)
    use->set(*result);
  return success();
}

LogicalResult widenBoolTransfer(Operation *op, const Context &context) {
  bool loads = isa<hivm::LoadOp>(op);
  OpOperand &global = op->getOpOperand(loads ? 0 : 1), &local = op->getOpOperand(loads ? 1 : 0);
  Value bits = local.get();
  auto globalType = dyn_cast<MemRefType>(global.get().getType());
  if (!globalType || !globalType.getElementType().isInteger(1) || op->getNumOperands() != 2 ||
      hivm::spaceOf(globalType) != Space::GM || hivm::spaceOf(bits.getType()) != Space::UB ||
      !stripViews(bits).getDefiningOp<memref::AllocOp>() || hivm::readsDestination(op))
    return success();

  ImplicitLocOpBuilder builder(op->getLoc(), op);
  Value bytes = createTemporary(builder, op, sizesOf(builder, bits), builder.getI8Type());
  global.set(builder.create<hivm::BitcastOp>(
      globalType.cloneWith(std::nullopt, builder.getI8Type()), global.get()));
  local.set(bytes);
  if (loads)
    builder.setInsertionPointAfter(op);
  auto convert = [&](ArrayRef<Number> x) { return x[0].to(loads ? DType::I1 : DType::I8); };
  return mapElements(builder, loads ? bytes : bits, loads ? bits : bytes, convert, context);
}

} // namespace foothill::legalize
