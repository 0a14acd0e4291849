#include "compiler/Reference/Reference.h"

#include "compiler/Conversion/Generalize/Passes.h"
#include "compiler/Conversion/Generalize/Rewrites.h"
#include "compiler/Conversion/TorchToHFusion/Passes.h"
#include "compiler/Reference/Isolate.h"
#include "compiler/Reference/Lowering.h"
#include "compiler/Support/IR.h"
#include "compiler/Transforms/Entry/Builtins.h"
#include "compiler/Transforms/Memory/Coupled.h"

#include "mlir/IR/Verifier.h"
#include "mlir/Pass/PassManager.h"

using namespace mlir;

namespace foothill::reference {
namespace {

LogicalResult lowerToBuffers(ModuleOp module, const Harness &harness, const SimulatedRun &run) {
  eraseDeadOps(*module.getBody());
  lowerChipOps(module, harness, run.arguments.size() + run.results.size());
  eraseDeadOps(*module.getBody());
  PassManager passes(module.getContext());
  passes.enableVerifier(false);
  passes.addPass(createDecomposeLayoutOps({.onChip = true}));
  passes.addPass(createGeneralize({.transfersAsCopies = true}));
  if (failed(passes.run(module)))
    return failure();
  module.walk([](Operation *op) {
    if (!arrays::asksForHF32(op))
      return;
    arrays::Builder b(op->getLoc(), op);
    for (OpOperand &factor : op->getOpOperands().take_front(2))
      factor.set(arrays::roundToHF32(b, factor.get()));
  });
  if (failed(lowerArrayOps(module)))
    return failure();

  constexpr StringLiteral known[] = {"affine",   "arith",  "bufferization", "builtin", "cf",
                                     "foothill", "func",   "index",         "linalg",  "llvm",
                                     "math",     "memref", "scf",           "tensor",  "ub"};
  WalkResult unknown = module.walk([&](Operation *op) -> WalkResult {
    if (llvm::is_contained(known, op->getName().getDialectNamespace()))
      return success();
    return op->emitOpError("cannot be evaluated by --verify");
  });
  for (auto builtin : llvm::make_early_inc_range(module.getOps<func::FuncOp>()))
    if (builtin.getName().starts_with("__hmf_"))
      builtin.erase();
  return failure(unknown.wasInterrupted() || failed(verify(module)) || failed(bufferize(module)));
}

FailureOr<Verdict> verifyHere(ModuleOp module, const SimulatedRun &run) {
  prepareContext(*module.getContext());
  PassManager fromTorch(module.getContext());
  fromTorch.enableVerifier(false);
  buildTorchPipeline(fromTorch);
  if (failed(fromTorch.run(module)) || failed(convertTritonBuiltins(module)) ||
      failed(memory::placeCoupledBuffers(module)))
    return failure();
  FailureOr<Harness> harness = buildHarness(module, run);
  if (failed(harness) || failed(lowerToBuffers(module, *harness, run)))
    return failure();
  return judge(module, *harness, run);
}

/// What the process that verifies tells the one that asked.
struct Answer {
  using Text = std::array<char, 2048>;

  bool hasVerdict, ok;
  double maxAbsError;
  uint64_t undefined;
  Text reference, worst, error, file;
  unsigned line, column;

  static void put(Text &field, StringRef text) {
    llvm::copy(text.take_front(field.size() - 1), field.begin());
  }

  void takeError(Diagnostic &diagnostic) {
    if (diagnostic.getSeverity() != DiagnosticSeverity::Error || error[0])
      return;
    put(error, diagnostic.str());
    if (auto place = diagnostic.getLocation()->findInstanceOf<FileLineColLoc>()) {
      put(file, place.getFilename());
      line = place.getLine();
      column = place.getColumn();
    }
  }

  void takeVerdict(const Verdict &verdict) {
    hasVerdict = true;
    ok = verdict.ok;
    maxAbsError = verdict.maxAbsError;
    undefined = verdict.undefined;
    put(reference, verdict.reference);
    put(worst, verdict.worst);
  }
};

} // namespace
} // namespace foothill::reference

FailureOr<foothill::Verdict> foothill::verifyRun(ModuleOp input, const SimulatedRun &run) {
  using namespace reference;
  MLIRContext *context = input.getContext();
  // A child process has none of its parent's threads.
  context->disableMultithreading();
  Pages shared(sizeof(Answer), Pages::Sharing::WithChildren);
  if (!shared.data())
    return input.emitError("--verify is out of memory");
  Answer &answer = *new (shared.data()) Answer{};
  std::optional<std::string> fault = runIsolated([&] {
    ScopedDiagnosticHandler handler(context, [&](Diagnostic &found) { answer.takeError(found); });
    if (FailureOr<Verdict> verdict = verifyHere(input, run); succeeded(verdict))
      answer.takeVerdict(*verdict);
  });

  if (answer.hasVerdict)
    return Verdict{answer.ok, answer.maxAbsError, answer.worst.data(), answer.reference.data(),
                   answer.undefined};
  Location place = input.getLoc();
  if (answer.file[0])
    place = FileLineColLoc::get(context, answer.file.data(), answer.line, answer.column);
  if (answer.error[0])
    return emitError(place) << StringRef(answer.error.data());
  return emitError(place, "--verify could not build the reference: ")
         << fault.value_or("no cause is known");
}
