// Ops that order pipes, cores and blocks.
include "compiler/Dialect/HIVM/Base.td"
include "mlir/IR/BuiltinAttributes.td"

class HIVM_FlagOp<string mnemonic> : HIVM_Op<mnemonic> {
  let arguments = (ins PipeAttr:$set_pipe, PipeAttr:$wait_pipe,
                       OptionalAttr<EventAttr>:$static_event_id, Optional<I64>:$dynamic_event_id);
  let assemblyFormat = [{
    `[` $set_pipe `,` $wait_pipe `,` custom<EventId>($static_event_id, $dynamic_event_id) `]`
    attr-dict
  }];
  // `id` is an integer attribute from 0 to 7, or an i64 value.
  let builders = [OpBuilder<(ins "foothill::Pipe":$from, "foothill::Pipe":$to,
                                 "OpFoldResult":$id), [{
    build($_builder, $_state, pipeAttr($_builder.getContext(), from),
          pipeAttr($_builder.getContext(), to), eventAttr(id), dyn_cast<Value>(id));
  }]>];
  let extraClassDeclaration = "OpFoldResult getId();";
  let extraClassDefinition = [{
    OpFoldResult $cppClass::getId() { return eventId(getStaticEventIdAttr(), getDynamicEventId()); }
  }];
  let hasVerifier = 1;
}
def SetFlagOp : HIVM_FlagOp<"set_flag"> {
  let summary = "Raises a flag once the earlier work of `set_pipe` is done";
}
def WaitFlagOp : HIVM_FlagOp<"wait_flag"> {
  let summary = "Holds `wait_pipe` until the flag is raised, and lowers it";
}

def PipeBarrierOp : HIVM_Op<"pipe_barrier"> {
  let summary = "Later work of the pipe waits for its earlier work";
  let arguments = (ins PipeAttr:$pipe);
  let assemblyFormat = "`[` $pipe `]` attr-dict";
  let builders = [OpBuilder<(ins "foothill::Pipe":$pipe), [{
    build($_builder, $_state, pipeAttr($_builder.getContext(), pipe));
  }]>];
}

def SyncBlockOp : HIVM_Op<"sync_block"> {
  let summary = "A barrier among the cores that the mode names";
  let arguments = (ins SyncBlockModeAttr:$sync_block_mode,
                       OptionalAttr<Builtin_IntegerAttr>:$flag_id, Optional<I64>:$ffts_base_addr,
                       OptionalAttr<PipeAttr>:$tcube_pipe, OptionalAttr<PipeAttr>:$cube_pipe,
                       OptionalAttr<PipeAttr>:$tvector_pipe, OptionalAttr<PipeAttr>:$vector_pipe);
  let assemblyFormat = "attr-dict `[` $sync_block_mode (`,` $flag_id^)? `]`" #
      MaybeAttr<"ffts_base_addr">.text # MaybeAttr<"tcube_pipe">.text #
      MaybeAttr<"cube_pipe">.text # MaybeAttr<"tvector_pipe">.text # MaybeAttr<"vector_pipe">.text;
}

// `tcore_type` is the core that runs the op. `tpipe` sets the flag, and `pipe` waits for it.
class HIVM_CrossFlagOp<string mnemonic, dag more, string moreFormat, list<Trait> traits = []>
    : HIVM_Op<mnemonic, traits> {
  let arguments = !con(
      (ins TCoreTypeAttr:$tcore_type, PipeAttr:$tpipe, PipeAttr:$pipe,
           OptionalAttr<Builtin_IntegerAttr>:$static_flag_id, Optional<I64>:$dynamic_flag_id),
      more,
      (ins Mode<SyncBlockInstrModeAttr,
                "SyncBlockInstrMode::INTRA_BLOCK_SYNCHRONIZATION">:$tsync_instr_mode));
  let assemblyFormat = [{
    attr-dict `[` $tcore_type `,` $tpipe `,` $pipe `]`
    `flag` `=` custom<FlagId>($static_flag_id, $dynamic_flag_id)
  }] # moreFormat # MaybeAttr<"sync_instr_mode", "tsync_instr_mode">.text;
  let builders = [OpBuilder<(ins "TCoreType":$core, "foothill::Pipe":$from, "foothill::Pipe":$to,
                                 "OpFoldResult":$id)>];
  let extraClassDeclaration = [{
    OpFoldResult getId() {
      return getDynamicFlagId() ? OpFoldResult(getDynamicFlagId()) : getStaticFlagIdAttr();
    }
  }];
  let hasVerifier = 1;
}
def SyncBlockSetOp : HIVM_CrossFlagOp<"sync_block_set", (ins Optional<I64>:$ffts_base_addr),
                                      MaybeAttr<"ffts_base_addr">.text, [AttrSizedOperandSegments]>;
def SyncBlockWaitOp : HIVM_CrossFlagOp<"sync_block_wait", (ins), "">;

def CreateSyncBlockLockOp : HIVM_Op<"create_sync_block_lock"> {
  let summary = "A lock in the GM that the launch sets aside for locks";
  let arguments = (ins Optional<AnyMemRef>:$lockArg);
  let results = (outs Res<AnyMemRef, "", [MemAlloc]>:$memref);
  let assemblyFormat =
      "(`from` $lockArg^)? attr-dict `:` (`from` type($lockArg)^ `to`)? type($memref)";
}

class HIVM_LockOp<string mnemonic> : HIVM_Op<mnemonic> {
  let arguments = (ins MemRefRankOf<[I64], [1]>:$lock_var);
  let assemblyFormat = "attr-dict" # Group<"lock_var", "lock_var">.text;
}
def SyncBlockLockOp : HIVM_LockOp<"sync_block_lock">;
def SyncBlockUnlockOp : HIVM_LockOp<"sync_block_unlock">;
def FreeLockVarOp : HIVM_LockOp<"free_lock_var">;
