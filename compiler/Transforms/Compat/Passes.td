// Passes that Foothill's own pipeline does not need, for those who run the vendor's one at a time.
include "mlir/Pass/PassBase.td"

class CompatPass<string name, string what, string anchor = "mlir::func::FuncOp">
    : Pass<name, anchor> {
  let summary = what;
  let dependentDialects = [
    "foothill::FoothillDialect", "mlir::affine::AffineDialect",
    "mlir::annotation::AnnotationDialect", "mlir::bufferization::BufferizationDialect",
    "mlir::hfusion::HFusionDialect", "mlir::hivm::HIVMDialect", "mlir::linalg::LinalgDialect",
    "mlir::math::MathDialect", "mlir::memref_ext::MemRefExtDialect", "mlir::scf::SCFDialect"];
}
class ModulePass<string name, string what> : CompatPass<name, what, "mlir::ModuleOp">;

//===--- Lowering.cpp ---===//

class ToHIVMPass<string name> : ModulePass<name, "Turns linalg and hfusion into HIVM"> {
  let description = [{
    Works on tensors and on buffers, and neither fuses nor tiles. What the target lacks is expanded
    into ops that it has, and what has no vector form stays a `linalg.generic`. A module that loads
    memrefs into tensors, as `hfusion.load %x : memref<..>` does, also gets its buffers in UB.
    `-hfusion-to-hivm` and `-convert-hfusion-to-hivm` are the same pass.
  }];
}
def ConvertToHIVM : ToHIVMPass<"convert-hfusion-to-hivm">;
def HFusionToHIVM : ToHIVMPass<"hfusion-to-hivm">;

def DecomposeOp : CompatPass<"hivm-decompose-op", "Rewrites vector ops that the target lacks"> {
  let description = [{
    It is `-foothill-legalize` for one HIVM op at a time: f32 to i8, say, becomes two conversions.
    Temporaries of dynamic shape get a `buffer_size_in_byte` mark if an operand has one. A scalar
    `arith.fptoui` from f32 to i64 becomes signed conversions. It leaves vector functions, and ops
    with no vector form.
  }];
}

def LowerHIVMToLoops : CompatPass<"hivm-lower-to-loops", "Turns vector work into scalar loops"> {
  let description = [{
    It takes linalg ops on buffers. On a chip without vector registers it also takes elementwise
    ops, broadcasts, ranges and plain reductions on i64, and ops with a scalar where the library
    takes none. In a function with `hivm.vf_mode = SIMT` it takes all those kinds, and marks their
    parallel loops `map_for_to_forall`.
  }];
}

def OptSinglePoint : CompatPass<"hivm-opt-single-point", "Does ops on one element in scalar code"> {
  let description = [{
    It takes copies, broadcasts, and `vadd`, `vsub`, `vmul`, `vdiv`, `vabs`, `vsqrt`, `vmin` and
    `vmax` on buffers of f32 or of integers.
  }];
}

//===--- Aggregates.cpp ---===//

def AggregatedDecomposeOp : CompatPass<"hivm-aggregated-decompose-op",
                                       "Splits ops that do several steps into one op for each"> {
  let description = [{
    | Phase | Splits |
    |---|---|
    | `before-hivm-align` | `load` with `init_out_buffer`, `vpad`, `vreduce` over several axes |
    | `after-hivm-recognize-deinterleave` | `vdeinterleave` into both channels |
    | `after-hivm-recognize-broadcast` | `vbrc` along several axes |
    | `after-hivm-align` | `vconcat`, `vtranspose` that moves more than two axes |
    | `after-infer-hivm-data-layout` | `nd2nz` with `init_out_buffer` |
    | `after-hivm-lift-lowest-stride` | A scan in reverse |
    | `after-hivm-flatten-ops` | Nothing: no op needs flattening first |
  }];
  let options = [Option<"phase", "decompose-phase", "std::string", [{"no-constraint"}],
                        "The one phase to run. The default, `no-constraint`, runs all">];
}

//===--- Ranks.cpp ---===//

def FlattenOps : CompatPass<"hivm-flatten-ops", "Merges neighbouring axes of ops on buffers"> {
  let description = [{
    Axes merge if they are contiguous in every operand, and are alike in being broadcast or reduced.
    It takes elementwise ops, broadcasts, plain reductions and transfers without padding.
  }];
}

def ReduceRankSubview : CompatPass<"hivm-reduce-rank-subview",
                                   "Drops the axes of extent 1 from ops on buffers"> {
  let description = "It takes what `-hivm-flatten-ops` does, and keeps the last stride at 1.";
}

def LiftLowestStride : CompatPass<"hivm-lift-lowest-stride",
                                  "Gives ops on buffers a last axis of stride 1"> {
  let description = "`memref<16xf16, strided<[8]>>` becomes `memref<16x1xf16, strided<[8, 1]>>`.";
}

def LiftZeroRank : CompatPass<"hivm-lift-zero-rank", "Gives ops on buffers of rank 0 one axis">;

//===--- Views.cpp ---===//

def ComposeCollapseExpand : CompatPass<"compose-collapse-expand",
                                       "Folds chains of collapse_shape and expand_shape"> {
  let description = [{
    An expansion undoes a collapse with dynamic extents too, if it takes them from the source or
    from a value that is bound to the same symbolic shape.
  }];
}

def ReshapeToCopy : CompatPass<"convert-non-contiguous-reshape-to-copy",
                               "Copies a buffer whose collapse may not be contiguous"> {
  let description = [{
    It takes a `memref.collapse_shape` on the chip that is marked `maybeUnCollapsibleReshape` or has
    dynamic strides, unless the buffer is written while the view is in use.
  }];
}

def BubbleUpExtractSlice : CompatPass<"hivm-bubble-up-extract-slice",
                                      "Moves a slice above the op whose only use it is"> {
  let description = [{
    So only the slice is computed. It passes elementwise ops, broadcasts, reductions, transposes,
    loads and linalg ops on tensors. Slices with steps or dropped axes stay.
  }];
}

def CloneTensorEmpty : CompatPass<"hivm-clone-tensor-empty",
                                  "Gives each HIVM op and loop an empty tensor of its own">;

//===--- Allocations.cpp ---===//

def AlignAllocSize : CompatPass<"hivm-align-alloc-size",
                                "Enlarges buffers for routines that work on whole blocks"> {
  let description = [{
    These are a transpose that moves the last axis, a wrapping conversion to i8, and a sort. The op
    gets the corner of the larger buffer.
  }];
}

def AutoInferBufferSize : CompatPass<"hivm-auto-infer-buffer-size",
                                     "Marks dynamic buffers with `buffer_size_in_byte`"> {
  let description = [{
    A buffer gets room for as many elements as a marked one of the same extents. In a function with
    `enable_auto_mark_buffer_size`, the others get as many as the largest marked one.
  }];
}

def SetBufferSize : CompatPass<"hivm-set-buffer-size",
    "Makes a buffer with a `buffer_size_in_byte` mark a view of that many bytes">;

def AllocToAlloca : CompatPass<"hivm-memref-alloc-to-alloca",
                               "Turns `memref.alloc` on the chip into `memref.alloca`">;

def NormalizeLoopIterator : CompatPass<"hivm-normalize-loop-iterator",
                                       "Gives a buffer that a loop carries one fixed place"> {
  let description = [{
    If an iteration fills a new buffer to yield while it still reads the one that it got, the two
    cannot share an address. The loop then carries one buffer, into which each iteration ends by
    copying.
  }];
}

def OptFuncOutput : ModulePass<"hivm-opt-func-output",
                               "Stops functions from returning their own memref arguments">;

//===--- Transfers.cpp ---===//

def InlineLoadCopy : CompatPass<"hivm-inline-load-copy",
                                "Loads straight into the destination of the copy that follows"> {
  let description = "The copy must be the only reader, and the load must not pad.";
}

def InlineOtfLoadStore : CompatPass<"hivm-inline-otf-load-store",
                                    "Stores the parts of a concatenation where they belong"> {
  let description = "It takes a `vconcat` whose only reader is a store, on tensors or buffers.";
}

def RecognizeDeinterleaveOp : CompatPass<"hivm-recognize-deinterleave-op",
                                         "Reads every n-th element with vdeinterleave"> {
  let description = [{
    It takes a load or copy whose source has a last stride of up to 32 bytes. A load fetches the
    whole span first, so the kernel must not write to that buffer.
  }];
}

def TileBatchMMIntoLoop : CompatPass<"hivm-tile-batchmm-into-loop",
                                     "Turns batchMmadL1 into a loop of mmadL1"> {
  let description = "On tensors, a `fixpipe` that is the only user moves into the loop.";
}

//===--- Cores.cpp ---===//

def MarkRealCoreType : CompatPass<"hivm-mark-real-core-type",
                                  "Marks scalar loads and stores with the cores that run them"> {
  let description = [{
    `hivm.tcore_type` is the core whose memory the op touches, or else those whose work depends on
    what it reads.
  }];
  let options = [Option<"removes", "remove-core-type-attrs", "bool", "false",
                        "Remove the marks instead">];
}

def SplitMixedIfs : CompatPass<"hivm-split-mixed-if-conditionals",
                               "Splits a branch with work for both cores into a chain of branches"> {
  let description = [{
    Each is marked `hivm.cube_only` or `hivm.vec_only`, and the ops keep their order. A branch stays
    whole if a memref that is made from one part's results is needed in another.
  }];
}

def InsertWorkspace : CompatPass<"insert-workspace-for-mix-cv",
                                 "Puts what is stored only to be loaded again in the workspace"> {
  let description = "It takes a `store` or `fixpipe` into an empty tensor of static shape.";
}

def InsertNZ2NDForDebug : CompatPass<"hivm-insert-nz2nd-for-debug",
                                     "Prints a matrix in L1 by way of a copy in the workspace">;

//===--- Launch.cpp ---===//

def AppendDeviceSpec : ModulePass<"hacc-append-device-spec", "Names the module's target"> {
  let options = [Option<"target", "target", "std::string", [{"Ascend910B1"}], "The chip">];
}

def AutoBlockify : CompatPass<"auto-blockify-parallel-loop",
                              "Lets each core loop over the blocks of a grid"> {
  let description = [{
    The grid is the value marked `logical_block_num`, or the product of the sizes that
    `-adapt-triton-kernel` found. The kernel is then launched on at most one block for each core. A
    kernel whose blocks wait for each other stays as it is, with a warning.
  }];
}

def InitEntryKernel : CompatPass<"hivm-init-entry-kernel",
                                 "Begins each entry kernel with `set_mask_norm`">;

def AddFFTSToSyncBlockSetOp : CompatPass<"hivm-add-ffts-to-syncblocksetop",
                                         "Gives each `sync_block_set` the kernel's FFTS address">;

def InsertInitAndFinishForDebug : CompatPass<"hivm-insert-init-and-finish-for-debug",
    "Begins a function that prints with `init_debug`, and adds `finish_debug` after each print">;

def MarkDisableLoad : ModulePass<"hivm-mark-disable-load",
                                 "Marks scalar loads that must bypass the data cache"> {
  let description = [{
    A `memref.load` from an argument gets `disableDCache` if the function, or the other half of a
    mixed kernel, may write to that argument.
  }];
}

//===--- Locks.cpp ---===//

def BindSyncBlockLockArg : CompatPass<"hivm-bind-sync-block-lock-arg",
                                      "Takes each lock from the kernel's lock argument">;

def LowerCreateSyncBlockLock : ModulePass<"hivm-lower-create-sync-block-lock",
                                          "Turns each lock into a view of the lock argument"> {
  let description = "Locks lie 64 bytes apart. The host functions that count them are added first.";
}

def SyncBlockHoisting : CompatPass<"hivm-sync-block-hoisting",
                                   "Takes a lock once around a loop, instead of inside it"> {
  let description = "A loop in which cores wait for each other in other ways is left alone.";
}
