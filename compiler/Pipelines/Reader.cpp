#include "compiler/Pipelines/Reader.h"
#include "compiler/Dialect/HFusion/HFusion.h"
#include "compiler/Pipelines/ParserGuards.h"
#include "compiler/Pipelines/Respell.h"

#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/PatternMatch.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Parser/Parser.h"

using namespace mlir;

/// MLIR's parser and its passes recurse once for each level.
constexpr unsigned nestingLimit = 200;
/// Aliases nest without brackets, and each can double the one before.
constexpr unsigned mostAliasLevels = 1000, mostAliasParts = 1 << 16;
/// The parser also recurses once for each operator of an affine expression.
constexpr size_t longestAffineMap = 4096;
/// Passes keep sets of axes in a word, and count bits in 64-bit integers.
constexpr int mostAxes = 16, mostElementBits = 56;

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

static OwningOpRef<ModuleOp> parseText(const llvm::MemoryBuffer &buffer, const ParserConfig &config,
                                       StringRef entry) {
  std::string text = buffer.getBuffer().str();
  const std::vector<std::string> skipped = foothill::keepOneDump(text, entry);
  foothill::respell(text);
  StringRef name = buffer.getBufferIdentifier();
  auto errorAt = [&](size_t offset) {
    StringRef before = StringRef(text).take_front(offset);
    return emitError(FileLineColLoc::get(config.getContext(), name, before.count('\n') + 1,
                                         offset - before.rfind('\n')));
  };
  if (std::optional<size_t> offset = foothill::findDeepNesting(text, nestingLimit)) {
    errorAt(*offset) << "brackets are nested more than " << nestingLimit << " deep";
    return nullptr;
  }
  if (std::optional<size_t> offset =
          foothill::findHugeAlias(text, mostAliasLevels, mostAliasParts)) {
    errorAt(*offset) << "spelt out, this alias is nested more than " << mostAliasLevels
                     << " deep or has more than " << mostAliasParts << " parts";
    return nullptr;
  }
  if (std::optional<size_t> offset = foothill::findLongAffineMap(text, longestAffineMap)) {
    errorAt(*offset) << "this affine map does not end within " << longestAffineMap << " characters";
    return nullptr;
  }
  if (std::optional<size_t> offset = foothill::findMalformedAxes(text)) {
    errorAt(*offset) << "expected a list of axes, such as [1, 0]";
    return nullptr;
  }
  if (std::optional<size_t> offset = foothill::findUseOfInnerValue(text)) {
    errorAt(*offset) << "a value of this name is defined inside the op that names it here";
    return nullptr;
  }
  OwningOpRef<ModuleOp> module = parseSourceString<ModuleOp>(text, config, name);
  if (std::optional<size_t> offset = module ? std::nullopt : foothill::findForeignCharacter(text))
    errorAt(*offset) << "only strings and comments may hold what is not ASCII, such as full-width "
                        "punctuation or a no-break space";
  if (module && entry.empty() && !skipped.empty())
    emitWarning(module->getBody()->empty() ? module->getLoc() : module->getBody()->front().getLoc())
        << "only this last dump of the log is read; earlier ones have " << llvm::join(skipped, ", ")
        << ", which --entry can name";
  return module;
}

static LogicalResult requireSaneShape(Value value) {
  auto type = dyn_cast<ShapedType>(value.getType());
  if (!type || !type.hasRank())
    return success();
  if (type.getRank() > mostAxes)
    return emitError(value.getLoc()) << "a value may have at most " << mostAxes << " axes";
  double elements = 1;
  for (int64_t extent : type.getShape())
    elements *= double(std::max<int64_t>(1, extent));
  if (elements > std::exp2(mostElementBits))
    return emitError(value.getLoc())
           << type << " has more than 2^" << mostElementBits << " elements";
  return success();
}

static LogicalResult requireSaneShapes(ModuleOp module) {
  auto allAreSane = [](ValueRange values) {
    return llvm::all_of(values, [](Value value) { return succeeded(requireSaneShape(value)); });
  };
  WalkResult result = module.walk<WalkOrder::PreOrder>([&](Block *block) -> WalkResult {
    return success(allAreSane(block->getArguments()) && llvm::all_of(*block, [&](Operation &op) {
                     return allAreSane(op.getResults());
                   }));
  });
  return failure(result.wasInterrupted());
}

/// MLIR 19's verifier only looks for an axis that is named twice, and then indexes by them all.
static LogicalResult requireAxesInRange(ModuleOp module) {
  WalkResult result = module.walk([](linalg::TransposeOp op) -> WalkResult {
    if (DenseI64ArrayAttr axes = op.getPermutationAttr())
      for (int64_t axis : axes.asArrayRef())
        if (axis < 0 || axis >= axes.size())
          return op.emitOpError() << "axis " << axis << " of the permutation is out of range";
    return success();
  });
  return failure(result.wasInterrupted());
}

OwningOpRef<ModuleOp> foothill::readModule(llvm::SourceMgr &sources, MLIRContext *context,
                                           StringRef entry) {
  const llvm::MemoryBuffer &buffer = *sources.getMemoryBuffer(sources.getMainFileID());
  ParserConfig config(context, /*verifyAfterParse=*/false);
  OwningOpRef<ModuleOp> module = isBytecode(buffer) ? parseSourceFile<ModuleOp>(sources, config)
                                                    : parseText(buffer, config, entry);
  if (!module || failed(requireSaneShapes(*module)) || failed(requireAxesInRange(*module)))
    return nullptr;
  adoptForkedOps(*module);
  return succeeded(verify(*module)) ? std::move(module) : nullptr;
}
