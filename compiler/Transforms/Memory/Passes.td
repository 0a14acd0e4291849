include "mlir/Pass/PassBase.td"

class Choice<string variable, string flag, string type, string help, list<string> cases,
             list<string> spellings>
    : Option<variable, flag, "foothill::" # type, "foothill::" # type # "::" # cases[0], help,
             "llvm::cl::values(" # !interleave(!foreach(i, !range(cases),
                 "clEnumValN(foothill::" # type # "::" # cases[i] # ", \"" # spellings[i] #
                 "\", \"\")"), ", ") # ")">;

def MarkMultiBuffer : Pass<"hivm-mark-multi-buffer", "mlir::func::FuncOp"> {
  let summary = "Asks for several slots for the buffers that a loop loads or stores";
  let description = [{
    Marks each on-chip allocation that is inside a loop and is one end of a transfer to or from GM,
    so that the transfers of one iteration can run beside the work of another. A buffer that has a
    `hivm.multi_buffer` mark keeps it, and a loop marked `foothill.unrolled` is left alone. Whether
    there is room is for `-hivm-plan-memory` to decide. Without `enable-auto` it does nothing.
  }];
  let options = [
    Option<"enableAuto", "enable-auto", "bool", "false", "Mark buffers">,
    Option<"onlyLocal", "limit-auto-multi-buffer-only-for-local-buffer", "bool", "false",
           "Do not mark the workspace">,
    Choice<"localLimit", "limit-auto-multi-buffer-of-local-buffer", "SlotLimit",
           "`no-l0c`, the default, spares accumulators; `no-limit` does not", ["NoL0C", "None"],
           ["no-l0c", "no-limit"]>,
    Choice<"mixLimit", "limit-mix-auto-multi-buffer-buffer", "SlotLimit",
           "In a mixed kernel, mark `only-cube` buffers, as by default, `only-vector` ones, or "
           "with `no-limit` both", ["OnlyCube", "OnlyVector", "None"],
           ["only-cube", "only-vector", "no-limit"]>,
    Option<"localSlots", "local-slots", "unsigned", "2", "The slots for an on-chip buffer">,
    Option<"workspaceSlots", "set-workspace-multibuffer", "unsigned", "4",
           "The slots for a buffer that a loop allocates in the workspace">
  ];
  let dependentDialects = ["mlir::annotation::AnnotationDialect"];
}

def SinkAllocations : Pass<"hivm-sink-allocations", "mlir::func::FuncOp"> {
  let summary = "Moves an on-chip allocation into the loop that fills it anew in each iteration";
  let description = [{
    There it can rotate, and share its bytes with the loop's other buffers. A buffer stays where it
    is if one iteration might read what another wrote.
  }];
}

def PlanMemory : Pass<"hivm-plan-memory", "mlir::ModuleOp"> {
  let summary = "Gives each on-chip allocation an address";
  let description = [{
    Turns `memref.alloc` and `memref.alloca` into `hivm.hir.pointer_cast`, with one address for each
    slot, clear of the casts that are already there. Buffers share bytes only as far as room demands.
    If they cannot fit, the error lists those that are live at the fullest point. It adds none of
    the synchronisation that sharing calls for.
  }];
  let options = [
    Option<"keepSlots", "keep-slots", "bool", "false",
           "Report an overflow rather than give a buffer fewer slots than its mark asks for">,
    Option<"keepApart", "keep-apart", "bool", "false",
           "Share no bytes if there is room, as suits a kernel that is already synchronised">,
    Choice<"mode", "mem-plan-mode", "PlanMode",
           "`local-mem-plan`, the default, or `global-work-space-plan` to give each "
           "`alloc_workspace` its offsets instead", ["Local", "Workspace"],
           ["local-mem-plan", "global-work-space-plan"]>,
    Option<"reusesWorkspace", "enable-global-workspace-reuse", "bool", "false",
           "Let buffers of the workspace that are not live together share bytes">,
    Option<"inPlaceAsISA", "restrict-inplace-as-isa", "bool", "false",
           "Work in place only with vadd, vsub, vmul, vmin, vmax, vand and vor, without broadcast">
  ];
  let dependentDialects = ["mlir::arith::ArithDialect", "mlir::hivm::HIVMDialect"];
}

def EnableMultiBuffer : Pass<"hivm-enable-multi-buffer", "mlir::func::FuncOp"> {
  let summary = "Spells out which slot of a rotating buffer each iteration uses";
  let description = [{
    Replaces the several addresses of a `hivm.hir.pointer_cast` by one that is chosen by the loop's
    `hivm.hir.multi_buffer_counter`. Foothill's own emitter takes either form.
  }];
  let dependentDialects = ["mlir::arith::ArithDialect"];
}
