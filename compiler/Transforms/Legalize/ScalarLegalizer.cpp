#include "compiler/Transforms/Legalize/ScalarLegalizer.h"

#include "compiler/Dialect/Foothill/Foothill.h"
#include "compiler/Support/IR.h"
#include "compiler/Transforms/Legalize/Expansions.h"

#include "mlir/IR/Matchers.h"
#include "llvm/ADT/ScopeExit.h"

using namespace mlir;

namespace foothill::legalize {
namespace {

using Expansion = llvm::function_ref<Number(ArrayRef<Number>)>;

/// A way to compute an op's last result, and the worst support among the ops that it takes.
struct Form {
  Value value;
  Support support;
};

/// An integer constant as a float that holds it, which no rounding mode changes.
Value foldExactConversion(Operation *op) {
  auto conversion = dyn_cast<ConvertOp>(op);
  APInt integer;
  if (!conversion || !isa<FloatType>(conversion.getType()) ||
      !matchPattern(conversion.getSource(), m_ConstantInt(&integer)) || integer.isNegative())
    return nullptr;
  APFloat number(cast<FloatType>(conversion.getType()).getFloatSemantics());
  if (number.convertFromAPInt(integer, false, APFloat::rmTowardZero) != APFloat::opOK)
    return nullptr;
  return OpBuilder(op).create<arith::ConstantOp>(op->getLoc(),
                                                 FloatAttr::get(conversion.getType(), number));
}

/// Tries expansions and keeps the best. Those that lose are left as dead code.
class Legalizer {
public:
  /// Without a generic, the scalar unit is good enough for every op.
  Legalizer(const Target &target, linalg::GenericOp generic) : target(target), generic(generic) {}

  /// Redirects the uses of the op to its best form.
  Form legalize(Operation *op) {
    if (op->getNumResults() == 0 || op->getNumRegions() != 0)
      return {{}, Support::Scalar};
    bool isScalar = !generic || hoist(op);
    Form best = isScalar ? scalarForm(op) : vectorForm(op);
    if (best.value != op->getResults().back())
      op->getResults().back().replaceAllUsesWith(best.value);
    return best;
  }

private:
  bool hoist(Operation *op) {
    if (op->getParentOp() != generic)
      return true;
    auto varies = [&](Value operand) { return operand.getParentBlock() == generic.getBody(); };
    if (isa<linalg::IndexOp>(op) || !isMemoryEffectFree(op) ||
        llvm::any_of(op->getOperands(), varies))
      return false;
    op->moveBefore(generic);
    return true;
  }

  Form scalarForm(Operation *op) {
    Value result = op->getResults().back();
    auto isConstant = [](Value operand) { return matchPattern(operand, m_Constant()); };
    SmallVector<Value> folded;
    if (op->getNumOperands() != 0 && llvm::all_of(op->getOperands(), isConstant) &&
        succeeded(OpBuilder(op).tryFold(op, folded)) && !folded.empty())
      return {folded.back(), Support::Native};
    if (Value exact = foldExactConversion(op))
      return {exact, Support::Native};
    if (supportOf(op, target) != Support::None)
      return {result, Support::Native};
    Form best{result, Support::None};
    attempt(op, best, [&](ArrayRef<Number> operands) { return expandMath(op, operands); });
    return best;
  }

  Form vectorForm(Operation *op) {
    Form best{op->getResults().back(), supportOf(op, target)};
    std::optional<ScalarFunction> function = scalarFunctionOf(op);
    if (!function) {
      attempt(op, best, [&, isMath = best.support == Support::None](ArrayRef<Number> operands) {
        return isMath ? expandMath(op, operands) : expandArith(op, operands);
      });
      return best;
    }
    if (function->function == Function::MulHigh && !op->getResult(0).use_empty()) {
      auto low =
          OpBuilder(op).create<arith::MulIOp>(op->getLoc(), op->getOperand(0), op->getOperand(1));
      op->getResult(0).replaceAllUsesWith(low);
      legalize(low);
    }
    if (best.support != Support::Native && !llvm::is_contained(beingExpanded, *function))
      improve(op, *function, best);
    return best;
  }

  void improve(Operation *op, const ScalarFunction &function, Form &best) {
    using enum Function;
    beingExpanded.push_back(function);
    auto done = llvm::make_scope_exit([&] { beingExpanded.pop_back(); });
    if (function.function == Convert)
      return attempt(op, best, [&](ArrayRef<Number> operands) {
        return expandConversion(function, operands.front(), target);
      });

    auto expand = [&](ArrayRef<Number> operands) { return expandFunction(function, operands); };
    // These expansions are shorter for a narrow type.
    bool expandsFirst = llvm::is_contained({Div, Rem, Pow, Neg}, function.function);
    if (expandsFirst)
      attempt(op, best, expand);
    for (DType wide : {DType::F16, DType::F32, DType::I16, DType::I32})
      if (!isFloat(function.type) || wide == DType::F32)
        attempt(op, best,
                [&](ArrayRef<Number> operands) { return computeIn(wide, function, operands); });
    if (!expandsFirst)
      attempt(op, best, expand);
  }

  void attempt(Operation *op, Form &best, Expansion expand) {
    if (best.support == Support::Native)
      return;
    ImplicitLocOpBuilder builder(op->getLoc(), op);
    SmallVector<Number> operands;
    for (Value operand : op->getOperands())
      operands.push_back({&builder, operand});
    Operation *before = op->getPrevNode();
    Form form{expand(operands).value, Support::Native};
    if (!form.value)
      return;

    SmallVector<Operation *> created;
    for (Operation *step = op->getPrevNode(); step != before; step = step->getPrevNode())
      created.push_back(step);
    for (Operation *step : llvm::reverse(created)) {
      Form part = legalize(step);
      form.support = std::max(form.support, part.support);
      if (form.support >= best.support)
        return;
      if (form.value == step->getResults().back())
        form.value = part.value;
    }
    best = form;
  }

  const Target &target;
  linalg::GenericOp generic;
  SmallVector<ScalarFunction> beingExpanded;
};

/// Expansions repeat constants and parts such as x * x, and each repeat would cost a buffer.
void mergeRepeatedOps(Block &body) {
  DenseMap<Attribute, Value> constants;
  DenseMap<size_t, Operation *> firstByHash;
  for (Operation &op : body.without_terminator()) {
    for (OpOperand &operand : op.getOpOperands())
      if (Attribute number; matchPattern(operand.get(), m_Constant(&number)))
        operand.set(constants.try_emplace(number, operand.get()).first->second);
    if (!isMemoryEffectFree(&op))
      continue;
    size_t hash = OperationEquivalence::computeHash(&op, OperationEquivalence::directHashValue,
                                                    OperationEquivalence::ignoreHashValue,
                                                    OperationEquivalence::IgnoreLocations);
    Operation *first = firstByHash.try_emplace(hash >> 1, &op).first->second;
    if (first != &op &&
        OperationEquivalence::isEquivalentTo(first, &op, OperationEquivalence::IgnoreLocations))
      op.replaceAllUsesWith(first);
  }
}

LogicalResult check(Operation *op, Form form) {
  if (form.support != Support::None)
    return success();
  return op->emitError() << "'" << op->getName() << "' on " << op->getOperandTypes()
                         << " is not supported: the chip lacks it, and it has no expansion";
}

} // namespace

LogicalResult legalizeForScalarUnit(Operation *op, const Target &target) {
  return check(op, Legalizer(target, nullptr).legalize(op));
}

LogicalResult legalizeForVectorUnit(linalg::GenericOp generic, const Target &target) {
  Block &body = *generic.getBody();
  computeIndicesAsIntegers(generic);
  eraseDeadOps(body);
  Legalizer legalizer(target, generic);
  for (Operation *op : llvm::to_vector(llvm::make_pointer_range(body.without_terminator())))
    if (failed(check(op, legalizer.legalize(op))))
      return failure();
  eraseDeadOps(body);
  mergeRepeatedOps(body);
  eraseDeadOps(body);
  return success();
}

} // namespace foothill::legalize
