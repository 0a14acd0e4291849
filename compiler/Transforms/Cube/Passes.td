include "mlir/Pass/PassBase.td"

defvar dialects = [
  "foothill::FoothillDialect", "mlir::affine::AffineDialect",
  "mlir::bufferization::BufferizationDialect", "mlir::hivm::HIVMDialect",
  "mlir::linalg::LinalgDialect", "mlir::scf::SCFDialect"];

def NormalizeMatmul : Pass<"hivm-normalize-matmul", "mlir::func::FuncOp"> {
  let summary = "Turns the products of tiles into mmadL1 and fixpipe";
  let description = [{
    Takes linalg's plain, transposed and batched products on tensors; a batch becomes a loop. hivm's
    own products and layout ops on tensors are first rewritten as linalg. Transposes of factors
    become flags. Products that add into one another, through loops and branches too, share one
    accumulator in L0C, which one `fixpipe` reads after the last. A start of zero costs nothing, a
    row that is the same for every row of the result becomes the bias, and any other start is added
    afterwards.

    Products of types that the cube unit lacks become `linalg.generic`. Factors stay tensors, and
    nothing is tiled.
  }];
  let dependentDialects = dialects;
}

def InlineFixpipe : Pass<"hivm-inline-fixpipe", "mlir::func::FuncOp"> {
  let summary = "Lets fixpipe do the ReLU, conversion and store that follow it";
  let description = [{
    It folds only ops that are the single user of what they take. Conversions are those from f32 to
    f16 and bf16 that round to nearest even. An atomic add, max or min is folded too.
    The fixpipe carries it as `foothill.atomic` until `-hivm-split-mix-kernel`, which
    spells it as `set_atomic`.
  }];
  let dependentDialects = dialects;
}

def InferDataLayout : Pass<"hivm-infer-data-layout", "mlir::func::FuncOp"> {
  let summary = "Lays the matrices that are allocated in L1 and L0C out in fractals";
  let description = [{
    The last two axes [R, C] of a buffer become [ceil(C / c0), ceil(R / 16), 16, c0], where c0 is 32
    bytes' worth of elements in L1 and 16 in L0C. Views follow, and must start at the corner of a
    fractal. Copies into L1 become `nd2nz`, and those out of L0C `fixpipe`. The extents of a product
    that are still the placeholder 0 are taken from its operands.

    A bias stays a row. Any other buffer that it cannot follow keeps its layout, with a warning.
  }];
  let dependentDialects = !listconcat(dialects, ["mlir::cf::ControlFlowDialect"]);
}
