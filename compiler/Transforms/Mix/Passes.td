include "mlir/Pass/PassBase.td"

defvar dialects = [
  "foothill::FoothillDialect", "mlir::affine::AffineDialect",
  "mlir::bufferization::BufferizationDialect", "mlir::hivm::HIVMDialect",
  "mlir::linalg::LinalgDialect", "mlir::memref_ext::MemRefExtDialect", "mlir::scf::SCFDialect"];

def InsertLoadStoreForMixCV : Pass<"hivm-insert-load-store-for-mix-cv", "mlir::func::FuncOp"> {
  let summary = "Gives the cube core its operands, and the vector core the cube's results";
  let description = [{
    A factor or bias that is only loaded from GM is loaded straight into L1. One that the vector
    core computes, and a product that it uses, go through a buffer of their own in the workspace.
    Afterwards no op of the cube core has a tensor. It adds no synchronisation.
  }];
  let dependentDialects = dialects;
}

def CVPipelining : Pass<"cv-pipelining", "mlir::func::FuncOp"> {
  let summary = "Lets the cube and vector cores work on different iterations of a loop";
  let description = [{
    A loop that hands data between the cores runs `depth` iterations at a time, each with its own
    workspace. Their ops are ordered by the number of hand-offs that they wait for, so that a core
    has other work while it waits. Those that are left over run in groups of half the size, and so
    on. Dependences are kept, so a loop whose first hand-off needs the last of the iteration before
    gains nothing.
  }];
  let options = [
    Option<"depth", "depth", "unsigned", "4", "The iterations that are in flight">,
    Option<"balances", "enable-auto-balance", "bool", "false",
           "Give vector work that could be done in several stages to the least busy one, at the "
           "price of buffers that live longer">
  ];
  let dependentDialects = dialects;
}

def InsertCVTightCoupledBuffer
    : Pass<"hivm-insert-cv-tight-coupled-buffer", "mlir::func::FuncOp"> {
  let summary = "Hands tiles between the cube and vector cores without going through GM";
  let description = [{
    Works on tensors, for a target with the paths. A product that the vector core uses goes from
    L0C to a buffer in UB, and a factor that it computes from UB to L1. It does what
    `-hivm-insert-load-store-for-mix-cv` has not yet done, and then takes the workspace out of each
    hand-off. A computed bias, and a factor whose width is dynamic, keep theirs.
  }];
  let options = [Option<"toUB", "to-ub", "bool", "true",
                        "Whether products go straight to UB, where they take room">];
  let dependentDialects = dialects;
}

def PoolTightlyCoupledBuffers : Pass<"foothill-pool-tightly-coupled-buffers", "mlir::func::FuncOp"> {
  let summary = "Lets the products of a pipelined loop arrive in a few slots of their own in UB";
  let description = [{
    Works on buffers. A fixpipe takes the slot that has been free the longest. Nothing else shares
    the slots during the loop, since the cube core would then have to wait for that as well.
  }];
  let dependentDialects = dialects;
}

def MarkTightlyCoupledBuffer : Pass<"hivm-mark-tightly-coupled-buffer", "mlir::func::FuncOp"> {
  let summary = "Numbers the allocations in L1 and UB of a kernel that is about to be split";
  let description = [{
    Each that has no `hivm.tightly_coupled_buffer` mark gets the lowest free id. Both halves inherit
    it, and `-hivm-plan-memory` then gives a buffer that one core writes for the other the same
    address in both. It does nothing on a target without direct paths between the cores.
  }];
  let dependentDialects = !listconcat(dialects, ["mlir::annotation::AnnotationDialect"]);
}

def HoistTightlyCoupledAlloc : Pass<"hivm-hoist-tightly-coupled-alloc", "mlir::func::FuncOp"> {
  let summary = "Moves a tightly coupled allocation out of the regions that yield it";
  let description = [{
    It goes in front of the outermost loop or branch whose result it becomes, so that it rotates
    with the same loop on both cores. It stays in a loop whose iterations need the last one's
    buffer beside their own. It does nothing on a target without direct paths between the cores.
  }];
  let dependentDialects = dialects;
}

def ShareScalars : Pass<"foothill-share-scalars", "mlir::func::FuncOp"> {
  let summary = "Hands the cube core the scalars from UB that steer it";
  let description = [{
    Works on buffers. A scalar that is read from UB and reaches an address, an extent, a loop or a
    branch of the cube core is written to the workspace, from which both cores read it.
  }];
  let dependentDialects = dialects;
}

def BindSubBlock : Pass<"hivm-bind-sub-block", "mlir::func::FuncOp"> {
  let summary = "Gives each vector core of a mixed kernel its share of the rows";
  let description = [{
    Works on buffers. It splits the first axis of everything that is stored and of all that those
    rows are computed from; the rest is computed by both cores. A copy to L1 counts as a store, and
    a fixpipe to UB gives each core its rows, or both all of them. If rows are combined or rearranged,
    or the vector core has an effect that is no such store, nothing changes and one core does it
    all. Tiles of one type and one buffer in GM are taken to be the same or to be apart.
  }];
  let dependentDialects = dialects;
}

def TileCubeVectorLoop : Pass<"tile-cube-vector-loop", "mlir::func::FuncOp"> {
  let summary = "Does the work on a tile that is too large for a core in several bands of rows";
  let description = [{
    Works on buffers, before they are laid out in fractals. For the cube core it loops over all from
    an accumulator's allocation to its fixpipe. For the vector core of a mixed kernel it loops over
    a stretch of work that starts with loads and ends with stores. By default it takes the fewest
    bands that fit. Work that leaves anything on the chip for later, or that combines rows, stays.
  }];
  let options = [
    Option<"cubeBands", "tile-mix-cube-loop", "unsigned", "0", "The bands of each accumulator">,
    Option<"vectorBands", "tile-mix-vector-loop", "unsigned", "0", "The bands of each stretch">
  ];
  let dependentDialects = dialects;
}

def InferFuncCoreType : Pass<"hivm-infer-func-core-type", "mlir::ModuleOp"> {
  let summary = "Marks device functions, and the module, as AIC, AIV or MIX";
  let description = "It goes by the memories that ops touch or, where none are named, by their kinds.";
  let dependentDialects = dialects;
}

def BindWorkspaceArg : Pass<"hivm-bind-workspace-arg", "mlir::func::FuncOp"> {
  let summary = "Gives each `alloc_workspace` its offset in the kernel's workspace argument";
  let description = [{
    Buffers of static size that have no offset move to the start of the function, and lie one after
    another behind those that have. A kernel without the argument gets its workspace from the
    launch.
  }];
  let dependentDialects = dialects;
}

class CallbackPass<string name, string result> : Pass<name, "mlir::ModuleOp"> {
  let summary = "Adds the host function that tells a launcher " # result;
  let description = "A kernel that already has one, or that came in two halves, is left alone.";
  let dependentDialects = dialects;
}
def InsertInferTaskTypeFunc
    : CallbackPass<"hivm-insert-infer-task-type-func", "which cores a kernel needs">;
def InsertInferWorkspaceSizeFunc
    : CallbackPass<"hivm-insert-infer-workspace-size-func", "the bytes of workspace of a block">;
def InsertInferLockFuncs : CallbackPass<"hivm-insert-infer-sync-block-lock-num-and-init-func",
                                        "how many words locks take, and how they start">;

def SplitMixKernel : Pass<"hivm-split-mix-kernel", "mlir::ModuleOp"> {
  let summary = "Splits a MIX function into `_mix_aic` and `_mix_aiv`";
  let description = [{
    Works on tensors or buffers, after `-hivm-inject-block-sync`. Each half keeps its own core's
    ops, with the loops, branches and scalar code that they need, so a branch with work for both is
    in both. A declaration stays for callers. A half that needs a value from the other's memory is an
    error.
  }];
  let dependentDialects = !listconcat(dialects, ["mlir::annotation::AnnotationDialect"]);
}
