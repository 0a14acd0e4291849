#include "compiler/Pipelines/Reader.h"
#include "compiler/Dialect/HFusion/HFusion.h"
#include "compiler/Pipelines/Respell.h"

#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/PatternMatch.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Parser/Parser.h"

using namespace mlir;

/// MLIR's parser and its passes recurse once for each level.
constexpr unsigned nestingLimit = 200;

/// Whether the op is well formed, but MLIR 19 would give its result another type.
static bool hasDisputedType(memref::CollapseShapeOp op) {
  ScopedDiagnosticHandler silence(op->getContext(), [](Diagnostic &) { return success(); });
  return succeeded(op.verifyInvariantsImpl()) && isStrided(op.getSrcType()) && failed(op.verify());
}

/// The vendor's fork lets `collapse_shape` ignore the strides of unit axes. Here those axes are
/// dropped first, which is the same view.
static void collapseWithoutUnitAxes(memref::CollapseShapeOp op, IRRewriter &rewriter) {
  MemRefType source = op.getSrcType();
  SmallVector<int64_t> shape;
  SmallVector<ReassociationIndices> groups;
  int64_t next = 0;
  for (const ReassociationIndices &axes : op.getReassociationIndices()) {
    ReassociationIndices &kept = groups.emplace_back();
    for (int64_t axis : axes) {
      if (axis != next++ || axis >= source.getRank())
        return;
      if (source.getDimSize(axis) == 1 && (axis != axes.back() || !kept.empty()))
        continue;
      kept.push_back(int64_t(shape.size()));
      shape.push_back(source.getDimSize(axis));
    }
  }
  FailureOr<Value> view =
      memref::SubViewOp::rankReduceIfNeeded(rewriter, op.getLoc(), op.getSrc(), shape);
  if (failed(view))
    return;
  if (groups.size() != shape.size()) {
    if (!memref::CollapseShapeOp::isGuaranteedCollapsible(cast<MemRefType>(view->getType()),
                                                          groups))
      return;
    view = rewriter.create<memref::CollapseShapeOp>(op.getLoc(), *view, groups).getResult();
  }
  if (memref::CastOp::areCastCompatible(view->getType(), op.getType()))
    rewriter.replaceOp(op, rewriter.createOrFold<memref::CastOp>(op.getLoc(), op.getType(), *view));
}

/// Rewrites the ops that only the vendor's fork of MLIR verifies.
static void adoptForkedOps(ModuleOp module) {
  hfusion::dropImpliedBodies(module);
  hfusion::completeShortLoads(module);
  IRRewriter rewriter(module.getContext());
  module.walk([&](Operation *op) {
    if (op->getNumOperands() != 1 || op->getNumResults() != 1)
      return;
    rewriter.setInsertionPoint(op);
    Type operand = op->getOperand(0).getType();
    if (isa<math::AbsFOp>(op) && operand.isSignlessInteger() &&
        op->getParentOp()->getName().getDialectNamespace() == "linalg")
      return (void)rewriter.replaceOpWithNewOp<math::AbsIOp>(op, op->getOperand(0));
    auto collapse = dyn_cast<memref::CollapseShapeOp>(op);
    if (collapse && hasDisputedType(collapse))
      collapseWithoutUnitAxes(collapse, rewriter);
  });
}

static OwningOpRef<ModuleOp> parseText(const llvm::MemoryBuffer &buffer,
                                       const ParserConfig &config) {
  std::string text = foothill::respell(buffer.getBuffer());
  StringRef name = buffer.getBufferIdentifier();
  if (std::optional<size_t> offset = foothill::findDeepNesting(text, nestingLimit)) {
    StringRef before = StringRef(text).take_front(*offset);
    emitError(FileLineColLoc::get(config.getContext(), name, before.count('\n') + 1,
                                  *offset - before.rfind('\n')))
        << "brackets are nested more than " << nestingLimit << " deep";
    return nullptr;
  }
  return parseSourceString<ModuleOp>(text, config, name);
}

OwningOpRef<ModuleOp> foothill::readModule(llvm::SourceMgr &sources, MLIRContext *context) {
  const llvm::MemoryBuffer &buffer = *sources.getMemoryBuffer(sources.getMainFileID());
  ParserConfig config(context, /*verifyAfterParse=*/false);
  OwningOpRef<ModuleOp> module =
      isBytecode(buffer) ? parseSourceFile<ModuleOp>(sources, config) : parseText(buffer, config);
  if (!module)
    return nullptr;
  adoptForkedOps(*module);
  return succeeded(verify(*module)) ? std::move(module) : nullptr;
}
