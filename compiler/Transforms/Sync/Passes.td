include "mlir/Pass/PassBase.td"

defvar aliveLoops = Option<"assumeAliveLoops", "assume-alive-loops", "bool", "false",
                           "Let the flags inside a loop stand in for those around it, which is "
                           "right only if every loop runs at least once">;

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
           "`normal`, or `barrier-all` for a barrier on all pipes between any two accesses">,
    Option<"enableUnitFlag", "enable-unit-flag", "bool", "false",
           "Order products and their fixpipe by unit flags, where the last product is sure to run">,
    aliveLoops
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
    vector cores, or two blocks, against each other. A mixed function that takes an FFTS address
    gets `set_ffts_base_addr`.
  }];
  let options = [
    Option<"blockAllSync", "block-all-sync", "bool", "false",
           "Make the cores meet after every access to GM">,
    aliveLoops,
    Option<"disableAutoInject", "disable-auto-inject-block-sync", "bool", "false",
           "Add no flags, only `set_ffts_base_addr`">
  ];
  let dependentDialects = ["mlir::arith::ArithDialect", "mlir::hivm::HIVMDialect"];
}
