#pragma once

#include "runtime/Launch.h"

#include "mlir/IR/BuiltinOps.h"

#include <map>

namespace mlir {
class PassManager;
} // namespace mlir

namespace foothill::cli {

/// `--verify-each`: runs a module after every pass, and blames the first that changes a value or
/// adds a finding. docs/custom-passes.md says how IR of each level is run.
class PassVerifier {
public:
  struct Settings {
    std::string entry;
    std::vector<std::string> arguments; ///< As `--arg` takes them.
    Grid grid{};
    uint64_t seed = 0;
  };

  /// Runs the module as it is now. If it does not run, that is said once, and nothing is checked.
  /// Throws InputError for a bad argument.
  PassVerifier(mlir::ModuleOp module, Settings settings);
  ~PassVerifier();

  /// The verifier must outlive the pass manager's run.
  void watch(mlir::PassManager &passes);
  /// Whether an error has been emitted that names a pass.
  bool hasBlamed() const { return blamed; }

private:
  struct Trial;
  struct Watcher;

  void check(llvm::StringRef pass);
  /// Null if the module does not run, with the reason in `cause`.
  std::unique_ptr<Trial> run(bool asWritten, std::string &cause) const;
  std::unique_ptr<Trial> runAfterPass(std::string &cause) const;
  std::optional<std::string> changedValue(const Trial &trial) const;

  mlir::ModuleOp module;
  Settings settings;
  /// What the values are held to: the input, or the last IR that changed the entry's signature.
  mlir::OwningOpRef<mlir::ModuleOp> meaning;
  std::unique_ptr<Trial> last;
  bool blamed = false;
};

} // namespace foothill::cli
