include "mlir/Pass/PassBase.td"

def ConvertHFusionToHIVM : Pass<"foothill-convert-generics"> {
  let summary = "Turns legal generics and hfusion's special ops into HIVM";
  let description = [{
    A generic of one op on UB buffers becomes a vector op. Operands that lack loops get axes of
    extent 1 and are broadcast on the fly where the op allows it; those in another order are
    transposed first. A reduction is combined with the old destination, unless that was just filled
    with the identity. Scans, sorts, gathers and the like are converted on tensors too.

    It leaves generics on tensors, and those that the target has no vector op for.
  }];
  let dependentDialects = [
    "::mlir::affine::AffineDialect", "::mlir::hivm::HIVMDialect", "::mlir::linalg::LinalgDialect",
    "::mlir::memref::MemRefDialect", "::mlir::tensor::TensorDialect"
  ];
}

def LowerToLoops : Pass<"foothill-generics-to-loops"> {
  let summary = "Turns the linalg ops on buffers that are left into scalar loops";
  let description = "This is right for any body and any memory, and far slower than vector ops.";
  let dependentDialects = [
    "::mlir::affine::AffineDialect", "::mlir::arith::ArithDialect", "::mlir::memref::MemRefDialect",
    "::mlir::scf::SCFDialect"
  ];
}
