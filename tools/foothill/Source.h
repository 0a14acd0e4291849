#pragma once

#include "compiler/Reference/Reference.h"
#include "compiler/Transforms/Sync/Passes.h"
#include "simulator/report/Report.h"
#include "tools/foothill/Options.h"
#include "tools/foothill/TuningFile.h"

#include "mlir/IR/Diagnostics.h"
#include "llvm/Support/SourceMgr.h"

namespace foothill::cli {

/// The file that a command is given: MLIR at any level, or a Program. Failures throw InputError or
/// Diagnosed.
class Source {
public:
  /// If `text` is given, it stands for the contents of the file.
  explicit Source(const Options &options, std::optional<std::string_view> text = std::nullopt);

  const Target &target() const { return chip; }
  /// The IR as it was given. Empty for a Program or for bytecode.
  std::string_view text() const;
  /// Of the entry, as it was read. Empty for a Program.
  llvm::ArrayRef<mlir::Type> argumentTypes() const { return entryArguments; }
  /// What `--explain` prints. It is gathered for that option and for `--html`.
  const std::string &decisions() const { return account; }

  /// Lowers the IR as far as the command asks, and gives its text.
  std::string compileToText();
  /// Call either this or `compileToText`, once.
  Program compileToProgram();

  struct Repaired {
    std::string text;
    Repairs repairs;
  };
  /// After `compileToProgram`, adds the synchronisation that the kernel lacks within a block.
  /// `check` runs the kernel as it is on the way.
  Repaired repair(llvm::function_ref<Report(const Program &)> check);

  /// Evaluates the IR as it was read.
  Verification verify(SimulatedRun run);

  std::vector<std::string> remarks; ///< For the report of each run.

private:
  void loadProgram(std::string_view bytes, const std::string &name);
  void loadModule();
  void lower();
  /// Notes the choices made, and warns of those that `--tuning` asked for in vain.
  void recordChoices(const Tuning &wanted, std::vector<KernelChoice> kernels);

  bool readsAsModule(const std::string &text);

  const Options &options;
  Target chip;
  std::optional<Program> stored;
  llvm::ArrayRef<mlir::Type> entryArguments;
  std::string account;
  Tuning used; ///< What `lower` chose.
  llvm::SourceMgr sources;
  std::optional<mlir::MLIRContext> context;
  std::optional<mlir::SourceMgrDiagnosticHandler> diagnostics;
  mlir::OwningOpRef<mlir::ModuleOp> original;
  mlir::OwningOpRef<mlir::ModuleOp> module;
};

} // namespace foothill::cli
