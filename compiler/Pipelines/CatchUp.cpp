#include "compiler/Pipelines/CatchUp.h"

#include "compiler/Support/Cores.h"
#include "compiler/Support/IR.h"
#include "compiler/Transforms/Mix/Unplaced.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Pass/PassInstrumentation.h"
#include "mlir/Pass/PassRegistry.h"

using namespace mlir;

namespace foothill {
namespace {

constexpr StringLiteral toProducts = "hivm-normalize-matmul";
constexpr StringLiteral toHandOffs = ",hivm-inline-fixpipe,hivm-insert-load-store-for-mix-cv";
constexpr StringLiteral toBuffers = ",foothill-legalize{remarks=false},foothill-bufferize,"
                                    "hivm-infer-mem-scope,convert-to-hivm-op";
constexpr StringLiteral toVectorOps = ",foothill-legalize{remarks=false},foothill-convert-generics,"
                                      "foothill-generics-to-loops";

bool givesTensor(Operation *op) {
  return llvm::any_of(op->getResultTypes(), llvm::IsaPred<TensorType>);
}

bool isProductOfTensors(Operation *op) {
  return isa<hivm::MmadL1Op, hivm::BatchMmadL1Op, linalg::ContractionOpInterface>(op) &&
         givesTensor(op);
}

/// The passes that a function lacks before this one.
std::string missingPasses(StringRef pass, func::FuncOp function) {
  bool wantsVectorOps = pass == "hivm-inject-block-sync";
  if (wantsVectorOps || pass == "hivm-bind-sub-block" || pass == "tile-cube-vector-loop") {
    bool hasTensors = contains(function, givesTensor);
    bool lacksVectorOps =
        wantsVectorOps && (hasTensors || contains(function, llvm::IsaPred<linalg::GenericOp>));
    if (!isMixedByKind(function))
      return "";
    std::string missing = hasTensors ? (toProducts + toHandOffs + toBuffers).str() : "";
    return StringRef(missing + (lacksVectorOps ? toVectorOps.str() : "")).ltrim(',').str();
  }
  bool wantsHandOffs = pass == "cv-pipelining";
  if (!(wantsHandOffs || pass == "hivm-inline-fixpipe" ||
        pass == "hivm-insert-load-store-for-mix-cv") ||
      !contains(function, isProductOfTensors))
    return "";
  return (toProducts + (wantsHandOffs ? toHandOffs : StringLiteral(""))).str();
}

struct CatchUp : PassInstrumentation {
  void runBeforePass(Pass *pass, Operation *op) override {
    auto function = dyn_cast<func::FuncOp>(op);
    std::string missing = function ? missingPasses(pass->getArgument(), function) : "";
    if (missing.empty())
      return;
    std::string cause;
    ScopedDiagnosticHandler handler(op->getContext(), [&](Diagnostic &diagnostic) {
      if (cause.empty() && diagnostic.getSeverity() == DiagnosticSeverity::Error)
        cause = diagnostic.str();
    });
    auto copy = cast<func::FuncOp>(OpBuilder(op).clone(*op));
    auto passes = PassManager::on<func::FuncOp>(op->getContext());
    passes.enableVerifier(false);
    bool isDone = succeeded(parsePassPipeline(missing, passes)) && succeeded(passes.run(copy)) &&
                  succeeded(verify(copy));
    if (isDone && copy.getFunctionType() != function.getFunctionType() &&
        !function.symbolKnownUseEmpty(op->getParentOp())) {
      isDone = false;
      cause = "the function has callers, and its signature would change";
    }
    if (isDone) {
      function.getBody().takeBody(copy.getBody());
      function->setAttrs(copy->getAttrDictionary());
    } else {
      report(pass->getArgument(), cause);
    }
    copy.erase();
  }

  std::function<void(StringRef, StringRef)> report;
};

} // namespace

void catchUpBeforeMixPasses(PassManager &passes, std::function<void(StringRef, StringRef)> report) {
  auto catchUp = std::make_unique<CatchUp>();
  catchUp->report = std::move(report);
  passes.addInstrumentation(std::move(catchUp));
}

} // namespace foothill
