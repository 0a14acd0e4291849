include "mlir/Pass/PassBase.td"

def MarkMultiBuffer : Pass<"hivm-mark-multi-buffer", "mlir::func::FuncOp"> {
  let summary = "Asks for two slots for the buffers that a loop loads or stores";
  let description = [{
    Marks each on-chip allocation that is inside a loop and is one end of a transfer to or from GM,
    so that the transfers of one iteration can run beside the work of another. A buffer that has a
    `hivm.multi_buffer` mark keeps it, and a loop marked `foothill.unrolled` is left alone. Whether
    there is room is for `-hivm-plan-memory` to decide.
  }];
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
    If they cannot fit, the error lists those that are live at the fullest point. It does not plan
    GM, and adds none of the synchronisation that sharing calls for.
  }];
  let options = [
    Option<"keepSlots", "keep-slots", "bool", "false",
           "Report an overflow rather than give a buffer fewer slots than its mark asks for">,
    Option<"keepApart", "keep-apart", "bool", "false",
           "Share no bytes if there is room, as suits a kernel that is already synchronised">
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
