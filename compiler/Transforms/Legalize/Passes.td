include "mlir/Pass/PassBase.td"

def Legalize : Pass<"foothill-legalize"> {
  let summary = "Rewrites linalg.generic into generics of one op that the vector unit has";
  let description = [{
    Each scalar op of a body becomes ops that the target has as vector instructions: narrow types
    are widened, conversions take several steps, and the functions of the math dialects are
    expanded. What is the same for all elements moves out of the body, which captures it. Then every
    op gets a generic of its own, over only the loops that its operands have. Fills and broadcasts
    are folded into their users. A reduction becomes its elementwise part and a generic with only
    the combiner; sums and products of narrow floats accumulate in f32.

    It splits generics on tensors and on buffers in UB. What has no vector form stays a generic,
    which later becomes scalar loops. In those, and in scalar code, it expands only the math that
    the scalar unit lacks. Scans, sorts, gathers and transfers of HIVM get the conversions that
    their element types need. It does not fuse or tile.
  }];
  let options = [Option<"remarks", "remarks", "bool", "true",
                        "Report work that is left to the scalar unit">];
  let dependentDialects = [
    "::mlir::hivm::HIVMDialect", "::mlir::arith::ArithDialect",
    "::mlir::math::MathDialect", "::mlir::memref::MemRefDialect", "::mlir::tensor::TensorDialect",
    "::mlir::linalg::LinalgDialect", "::foothill::FoothillDialect"
  ];
}
