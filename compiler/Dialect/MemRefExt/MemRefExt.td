include "mlir/IR/OpBase.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def MemRefExt_Dialect : Dialect {
  let name = "memref_ext";
  let summary = "Buffers in a kernel's workspace";
  let cppNamespace = "::mlir::memref_ext";
}

def AllocWorkspaceOp : Op<MemRefExt_Dialect, "alloc_workspace", [AttrSizedOperandSegments]> {
  let summary = "A buffer in the block's own part of the workspace in GM";
  let description = "Once it is planned, `offset` holds its byte offset, or one for each copy.";
  let arguments = (ins Optional<AnyMemRef>:$workspaceArg, Variadic<Index>:$dynamicSize,
                       Variadic<Index>:$offset);
  let results = (outs Res<AnyMemRef, "", [MemAlloc]>:$memref);
  let assemblyFormat = [{
    `(` $dynamicSize `)` (`from` $workspaceArg^)? (`offset` `=` `[` $offset^ `]`)? attr-dict
    `:` (`from` type($workspaceArg)^ `to`)? type($memref)
  }];
  let hasVerifier = 1;
}
