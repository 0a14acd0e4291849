include "mlir/Pass/PassBase.td"

// All work on the DEVICE functions of a target with vector registers, and leave others alone.
class VfPass<string name> : Pass<name, "::mlir::ModuleOp"> {
  let options = [
    Option<"fusion", "fusion", "bool", "true", "Whether ops share a vector function">,
    Option<"unroll", "unroll", "unsigned", "0", "The factor of innermost loops; 0 chooses it">,
    Option<"errorBound", "error-bound", "double", "1e-4", "What a choice may add to a sum's error">,
    Option<"explain", "explain", "bool", "false", "Lists the candidates on standard error">
  ];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::hivmave::AVEDialect", "::mlir::memref::MemRefDialect",
    "::mlir::scf::SCFDialect", "::mlir::vector::VectorDialect"
  ];
}

def VfOrderOps : VfPass<"vf-order-ops"> {
  let summary = "Puts tile ops together, and those of one shape next to one another";
  let description = [{
    Loads move up and stores move down past vector ops that do not depend on them, but never past a
    flag, a loop or an op of the cube core. Where that takes fewer cycles, a positive scale moves
    behind a maximum or minimum, and a cast to the other side of one of those or, within the error
    bound, of a sum.
  }];
}

def VfChooseVersions : VfPass<"vf-choose-versions"> {
  let summary = "Chooses the loops of each tile op by the cycles of its whole group";
  let description = [{
    It marks each op with `foothill.vf_loops` (`flat`, `rows`, `columns` or `elements`) and
    `foothill.vf_lanes`, and a sum of rows that is added in pairs with `foothill.vf_tree`.
  }];
}

def VfLower : VfPass<"vf-lower"> {
  let summary = "Turns tile ops into loops of one register at a time, in vector functions";
  let description = [{
    Ops that follow one another share a function, with a loop nest for each and barriers between.
    One with no marks gets the loops that suit it alone. The functions are marked
    `foothill.vf_open`, for the passes that follow. Ops with no form in registers stay.
  }];
}

def VfMoveCode : VfPass<"vf-move-code"> {
  let summary = "Hoists invariants out of loops, and moves what stands between loops that can fuse";
  let description = "Two accesses keep their order unless their views are known to be apart.";
}

def VfFuseLoops : VfPass<"vf-fuse-loops"> {
  let summary = "Fuses adjacent loops, forwards stores to loads, and keeps the barriers still needed";
  let description = [{
    Inner loops that become siblings are brought together too. A buffer that only passed values from
    one loop to the next is erased.
  }];
}

def VfSplitLoops : VfPass<"vf-split-loops"> {
  let summary = "Cuts a long loop body in two where that takes fewer cycles";
  let description = "Values that cross the cut go through a new buffer of the tile's shape.";
}

def VfSchedule : VfPass<"vf-schedule"> {
  let summary = "Chooses how each nest is unrolled and ordered, by register pressure and cycles";
  let description = "It takes the mark `foothill.vf_open` off. Emission allocates the registers.";
}
