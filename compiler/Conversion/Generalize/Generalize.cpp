#include "compiler/Conversion/Generalize/Passes.h"
#include "compiler/Conversion/Generalize/Rewrites.h"
#include "compiler/Dialect/Foothill/Foothill.h"
#include "compiler/Dialect/HACC/TargetOf.h"
#include "compiler/Dialect/HFusion/HFusion.h"
#include "compiler/Dialect/HIVM/HIVM.h"
#include "compiler/Dialect/HIVM/Instructions.h"

using namespace mlir;

namespace foothill {

#define GEN_PASS_DEF_GENERALIZE
#include "compiler/Conversion/Generalize/Passes.h.inc"

static bool targetHas(Operation *op) {
  std::optional<hivm::InstructionKind> kind = hivm::instructionOf(op);
  if (!kind)
    return isa<hivm::BitcastOp>(op);
  if (unitOf(kind->opcode) != Unit::Vector)
    return true;
  auto typeOf = [&](Value value) {
    Type type = getElementTypeOrSelf(value);
    if (kind->isUnsigned && type.isInteger() && !type.isInteger(1))
      type =
          IntegerType::get(op->getContext(), type.getIntOrFloatBitWidth(), IntegerType::Unsigned);
    return hivm::dtypeOf(type);
  };
  const Target &target = targetOf(op);
  Value output = cast<DestinationStyleOpInterface>(op).getDpsInits()[0];
  Value data = isa<hivm::VSelOp, hivm::VArangeOp, hivm::VBrcOp>(op) ? output : op->getOperand(0);
  std::optional<DType> type = typeOf(data);
  auto conversion = dyn_cast<hivm::VCastOp>(op);
  if (!conversion || kind->function != Function::Convert)
    return type && target.hasVectorOp(kind->opcode, kind->function, *type);
  std::optional<DType> result = typeOf(output);
  Rounding rounding = arrays::castModeNamed(stringifyEnum(conversion.getRoundMode())).rounding;
  return type && result && target.hasConversion(*type, *result, rounding);
}

LogicalResult generalize(Operation *op, RewriterBase &rewriter, const GeneralizeOptions &options) {
  arrays::Rewrite rewrite(op, rewriter);
  if (options.transfersAsCopies)
    if (arrays::Outcome outcome = generalizeTransfer(rewrite))
      return *outcome;
  if (isa_and_present<hfusion::HFusionDialect>(op->getDialect()))
    return generalizeHFusionOp(rewrite).value_or(success());
  if (!isa_and_present<hivm::HIVMDialect>(op->getDialect()))
    return generalizeStockOp(rewrite).value_or(success());
  if (options.onlyMissingHivm && targetHas(op))
    return success();
  return generalizeHIVMOp(rewrite).value_or(success());
}

namespace {
struct GeneralizePass : impl::GeneralizeBase<GeneralizePass> {
  using GeneralizeBase::GeneralizeBase;

  void runOnOperation() override {
    IRRewriter rewriter(&getContext());
    WalkResult result = getOperation()->walk([&](Operation *op) -> WalkResult {
      return generalize(op, rewriter, {onlyMissingHivm, transfersAsCopies});
    });
    if (result.wasInterrupted())
      signalPassFailure();
  }
};
} // namespace

} // namespace foothill
