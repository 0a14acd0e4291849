#pragma once

#include "compiler/Transforms/Sync/Problem.h"
#include "compiler/Transforms/Sync/Views.h"
#include "models/Target.h"

namespace foothill::sync {

/// The pipes of an op that touches buffers, if they are known.
std::optional<PipeUse> pipesUsedBy(mlir::Operation *op);

/// A device function as a Problem, and the way back from a solution to the function.
class KernelModel {
public:
  enum class Between { Pipes, Cores };

  KernelModel(mlir::func::FuncOp function, Between between);

  const Problem &problem() const { return model; }
  void assumeLoopsRun(bool assumed) { model.rules.loopsRun = assumed; }
  void insert(const std::vector<Insertion> &insertions);
  /// Adds the `dcci` ops that scalar accesses to GM need. It comes after `insert`, as they belong
  /// between an access and its flags.
  void keepScalarCacheCoherent();

private:
  int addSequence(mlir::Region &region);
  void addStep(int sequence, mlir::Operation *op);
  void addOwnFlags(int sequence, mlir::Operation *op, SyncKind kind);
  void addAccesses(Step &step, mlir::Operation *op, PipeUse pipes);
  void addAccess(Step &step, mlir::Operation *op, mlir::Value memref, Pipe pipe, bool writes,
                 bool whole);
  std::optional<Given> readGiven(mlir::Operation *op);
  void reserve(IdSet &ids, mlir::OpFoldResult id);
  void setRules(const Target &target);
  void build(mlir::OpBuilder &builder, mlir::Location location, const Insertion &insertion);
  mlir::OpFoldResult buildId(mlir::OpBuilder &builder, mlir::Location location,
                             const Insertion &insertion);

  mlir::func::FuncOp function;
  Between between;
  Problem model;
  Integers integers;
  Views views;
  /// The op of each step. The regions of a loop that has several are the arms of an extra step,
  /// which has the loop's op as well.
  std::vector<std::vector<mlir::Operation *>> ops;
  llvm::DenseSet<int> armHolders; ///< The sequences of those extra steps.
};

} // namespace foothill::sync
