#include "tests/compiler/Reference/Checked.h"

#include "compiler/Dialect/HACC/HACC.h"
#include "compiler/Pipelines/Registration.h"

#include "mlir/Parser/Parser.h"

namespace foothill::test {

Checked check(const std::string &text, const SimulatedRun &run) {
  mlir::DialectRegistry registry;
  registerDialects(registry);
  mlir::MLIRContext context(registry, mlir::MLIRContext::Threading::DISABLED);
  context.loadAllAvailableDialects();
  auto module = mlir::parseSourceString<mlir::ModuleOp>(text, &context);
  if (!module)
    throw std::invalid_argument("the test's input does not parse");
  mlir::hacc::setEntry(&module->getBody()->front());

  Checked checked{{.ok = false}};
  mlir::ScopedDiagnosticHandler handler(
      &context, [&](mlir::Diagnostic &diagnostic) { checked.refusal = diagnostic.str(); });
  if (mlir::FailureOr<Verdict> verdict = verifyRun(*module, run); mlir::succeeded(verdict))
    return {*verdict};
  return checked;
}

} // namespace foothill::test
