#include "compiler/Support/IR.h"

#include "mlir/IR/AffineExprVisitor.h"
#include "mlir/IR/Iterators.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"
#include "mlir/Interfaces/ViewLikeInterface.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;

namespace foothill {

bool contains(Operation *scope, function_ref<bool(Operation *)> isWanted) {
  return scope->walk([&](Operation *op) -> WalkResult { return failure(isWanted(op)); })
      .wasInterrupted();
}

void replace(Operation *op, ValueRange written) {
  op->replaceAllUsesWith(written.take_front(op->getNumResults()));
  op->erase();
}

void eraseDeadOps(Block &block) {
  block.walk<WalkOrder::PostOrder, ReverseIterator>([](Operation *op) {
    if (isOpTriviallyDead(op))
      op->erase();
  });
}

Value stripViews(Value value) {
  while (auto view = value.getDefiningOp<ViewLikeOpInterface>())
    value = view.getViewSource();
  return value;
}

Type signlessOf(Type type) {
  auto integer = dyn_cast<IntegerType>(type);
  return integer ? IntegerType::get(type.getContext(), integer.getWidth()) : type;
}

std::optional<SmallVector<int64_t>> linearForm(AffineExpr index, unsigned loops) {
  SimpleAffineExprFlattener flattener(loops, 0);
  if (!index.isPureAffine() || failed(flattener.walkPostOrder(index)) || flattener.numLocals != 0)
    return std::nullopt;
  return SmallVector<int64_t>(ArrayRef(flattener.operandExprStack.back()));
}

std::string describeLocation(Location loc) {
  auto place = loc->findInstanceOf<FileLineColLoc>();
  return place ? llvm::formatv("{0}:{1}: ", place.getFilename().getValue(), place.getLine())
               : std::string();
}

} // namespace foothill
