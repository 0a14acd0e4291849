include "mlir/Pass/PassBase.td"

class PipeSyncPass<string name> : Pass<name, "mlir::func::FuncOp"> {
  let summary = "Orders the pipes of one core with flags and barriers";
  let description = [{
    Adds what the target's rules need for a device function to compute what it would in program
    order, counting the synchronisation that it already has. Every flag that the pass raises is
    lowered by the exit, on every path. Run it after `-hivm-plan-memory`, as it goes by addresses.
    It does not order one core against another. `-hivm-inject-sync` and `-hivm-graph-sync-solver`
    are the same pass.
  }];
  let options = [
    Option<"syncMode", "sync-mode", "std::string", [{"normal"}],
           "`normal`, or `barrier-all` for a barrier on all pipes between any two accesses">
  ];
  let dependentDialects = ["mlir::arith::ArithDialect", "mlir::hivm::HIVMDialect"];
}
def InjectSync : PipeSyncPass<"hivm-inject-sync">;
def GraphSyncSolver : PipeSyncPass<"hivm-graph-sync-solver">;

def InjectBlockSync : Pass<"hivm-inject-block-sync", "mlir::func::FuncOp"> {
  let summary = "Orders the cube core of a block against its vector cores";
  let description = [{
    Works on a mixed function before it is split. Adds `sync_block_set` and `sync_block_wait` for
    each conflict between the two kinds of core, and holds back a producer before its counter could
    overflow. It leaves alone a function that already has such flags, and does not order the two
    vector cores, or two blocks, against each other.
  }];
  let dependentDialects = ["mlir::arith::ArithDialect", "mlir::hivm::HIVMDialect"];
}
