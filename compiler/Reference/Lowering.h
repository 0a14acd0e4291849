// The steps from an input module to native code, in order.
#pragma once

#include "compiler/Conversion/Generalize/Rewrites.h"
#include "compiler/Reference/Machine.h"
#include "compiler/Reference/Reference.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

#include <memory>

namespace mlir {
class ExecutionEngine;
} // namespace mlir

namespace foothill::reference {

using arrays::Builder;
using arrays::Extents;
using arrays::Values;

/// A function without arguments that holds all the work of one kind of core.
struct CoreFunction {
  std::string name;
  unsigned subBlocks = 1;
};

/// `word(i)` is argument i. After the arguments come the addresses that take the results, and then
/// that of scratch memory for locks and workspaces.
struct Harness {
  std::vector<CoreFunction> cores;
  int64_t blocks = 1;
  /// The arguments that the input can write.
  std::vector<size_t> buffers;
  bool isProgramOrder = false;
};

/// Each block's planned workspace lies this far from the last. Untouched pages cost nothing.
constexpr int64_t workspacePitch = 64 << 20;
/// The length that a lock or workspace argument seems to have.
constexpr int64_t providedElements = 1 << 28;

/// Replaces the functions of the module by those of a Harness for this run.
mlir::FailureOr<Harness> buildHarness(mlir::ModuleOp module, const SimulatedRun &run);

/// Lowers the ops that ask about a core, address its memories or synchronise it.
void lowerChipOps(mlir::ModuleOp module, const Harness &harness, int64_t scratchWord);

/// Lowers scans, sorts, gathers and the other array ops that are no linalg.generic.
mlir::LogicalResult lowerArrayOps(mlir::ModuleOp module);
arrays::Outcome lowerAtomic(arrays::Rewrite &rewrite);

/// Leaves only memrefs, in one address space, and frees each after its last use.
mlir::LogicalResult bufferize(mlir::ModuleOp module);

class Noise;

/// Each of these perturbs what is inexact if it is given `noise`.
void lowerMatmuls(mlir::func::FuncOp function, Noise *noise);
void widenReductions(mlir::func::FuncOp function, Noise *noise);
void lowerScalars(mlir::func::FuncOp function, Noise *noise);

struct NativeCode {
  std::shared_ptr<mlir::ExecutionEngine> engine;
  std::vector<CoreCode> cores;
};

/// Makes the dialects and interfaces that the steps use available.
void prepareContext(mlir::MLIRContext &context);
mlir::FailureOr<NativeCode> compile(mlir::ModuleOp module, const Harness &harness, bool optimize);

/// Compiles and runs a bufferized module, plain and if need be perturbed, and compares.
mlir::FailureOr<Verdict> judge(mlir::ModuleOp module, const Harness &harness,
                               const SimulatedRun &run);

/// Calls a function of `services()` or of the C library. A null `result` type is none.
mlir::Value call(Builder &b, llvm::StringRef name, mlir::Type result, mlir::ValueRange operands);
mlir::Value word(Builder &b, int64_t index);
mlir::Value addressOf(Builder &b, mlir::Value buffer);
/// A view of this type and these extents at an address. What its layout leaves open is dense.
mlir::Value memrefAt(Builder &b, mlir::MemRefType type, mlir::Value address,
                     const Extents &extents);
mlir::Value newBuffer(Builder &b, const Extents &extents, mlir::Type element);
void forEach(Builder &b, const Extents &extents, llvm::function_ref<void(Values)> body);

} // namespace foothill::reference
