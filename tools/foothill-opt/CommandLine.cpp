#include "tools/foothill-opt/CommandLine.h"

#include "mlir/IR/AsmState.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Support/Timing.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Support/CommandLine.h"

#include <list>

namespace cl = llvm::cl;

namespace foothill::cli {

void resetCommandLine() {
  llvm::SetVector<cl::Option *> foreign;
  for (const auto &[name, option] : cl::getRegisteredOptions())
    if (!name.starts_with("help") && name != "h" && name != "version" && name != "color")
      foreign.insert(option);
  for (cl::Option *option : foreign)
    option->removeArgument();
  cl::SetVersionPrinter([](llvm::raw_ostream &out) { out << "foothill " FOOTHILL_VERSION "\n"; });
}

void registerPrintingOptions() {
  mlir::registerAsmPrinterCLOptions();
  mlir::registerMLIRContextCLOptions();
  mlir::registerPassManagerCLOptions();
  mlir::registerDefaultTimingManagerCLOptions();
  static std::list<cl::alias> aliases;
  for (llvm::StringRef name : {"mlir-print-ir-before", "mlir-print-ir-after",
                               "mlir-print-ir-before-all", "mlir-print-ir-after-all"})
    aliases.emplace_back(name.drop_front(std::strlen("mlir-")), cl::NotHidden,
                         cl::desc("The same as with the prefix mlir-"),
                         cl::aliasopt(*cl::getRegisteredOptions()[name]));
}

void noteNoEffect(const llvm::Twine &what, const llvm::Twine &reason) {
  llvm::errs() << "note: " << what << " has no effect here: " << reason << '\n';
}

} // namespace foothill::cli
