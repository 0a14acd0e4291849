// What the families of hivm ops share.
#ifndef FOOTHILL_HIVM_BASE
#define FOOTHILL_HIVM_BASE

include "compiler/Dialect/HIVM/Attributes.td"
include "mlir/Interfaces/DestinationStyleOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def ScratchOpInterface : OpInterface<"ScratchOpInterface"> {
  let description = "An op that may be given a buffer to overwrite as it works.";
  let cppNamespace = "::mlir::hivm";
  let methods = [InterfaceMethod<"", "::mlir::Value", "getTempBuffer">,
                 InterfaceMethod<"", "::mlir::MutableOperandRange", "getTempBufferMutable">];
}

def ElementwiseOpInterface : OpInterface<"ElementwiseOpInterface"> {
  let description = [{
    An op that computes each element of its one destination from one element of each source.
    Sources are scalars or have the destination's rank. Those of extent 1 on an axis in `broadcast`
    are repeated along it; or, with `transpose`, axis i of the destination is their `transpose[i]`.
  }];
  let cppNamespace = "::mlir::hivm";
  let methods = [InterfaceMethod<"", "::mlir::OperandRange", "getSrc">,
                 InterfaceMethod<"", "::mlir::OperandRange", "getDst">,
                 InterfaceMethod<"", "::llvm::ArrayRef<int64_t>", "getBroadcast">,
                 InterfaceMethod<"", "::llvm::ArrayRef<int64_t>", "getTranspose">];
}

def Tile : AnyTypeOf<[AnyMemRef, AnyRankedTensor], "a ranked tensor or memref",
                     "::mlir::ShapedType">;
class Switch<string initially> : DefaultValuedOptionalAttr<BoolAttr, initially>;
class Mode<Attr kind, string initially> : DefaultValuedOptionalAttr<kind, initially>;
defvar Axes = DefaultValuedOptionalAttr<DenseI64ArrayAttr, "{}">;

// Pieces of assembly formats.
class Typed<string name> { string text = " $" # name # " `:` type($" # name # ") "; }
class Group<string keyword, string name> {
  string text = " `" # keyword # "` `(` " # Typed<name>.text # " `)` ";
}
class MaybeGroup<string keyword, string name = keyword> {
  string text = " (`" # keyword # "` `(` $" # name # "^ `:` type($" # name # ") `)`)? ";
}
class MaybeAttr<string keyword, string name = keyword> {
  string text = " (`" # keyword # "` `=` $" # name # "^)? ";
}
class MaybeValue<string keyword, string name = keyword> {
  string text = " (`" # keyword # "` `=` $" # name # "^ `:` type($" # name # "))? ";
}
class Returns<string name> { string text = " (`->` type($" # name # ")^)? "; }
class InsOuts { string text = Group<"ins", "src">.text # Group<"outs", "dst">.text; }
class MaybeScratch { string text = MaybeGroup<"temp_buffer">.text; }
class MaybeUnitFlag {
  string text = [{
    (`unit_flag_mode` `(` $unit_flag_mode^ `)`)? (`unit_flag_cond` `(` $unit_flag_cond^ `)`)?
  }];
}

class HIVM_Op<string mnemonic, list<Trait> traits = []>
    : Op<HIVM_Dialect, "hir." # mnemonic, traits>;

// An op that reads its sources and writes `destination`. On tensors it returns the new value.
class HIVM_DataOp<string mnemonic, list<Trait> traits = [], string destination = "Dst">
    : HIVM_Op<mnemonic, !listconcat([DestinationStyleOpInterface, MemoryEffectsOpInterface,
                                     AlwaysSpeculatable], traits)> {
  code methods = "";
  let extraClassDeclaration = [{
    MutableOperandRange getDpsInitsMutable() { return get}] # destination # [{Mutable(); }
    void getEffects(SmallVectorImpl<MemoryEffects::EffectInstance> &effects) {
      detail::getDataEffects(getOperation(), effects);
    }
  }] # methods;
  let hasVerifier = 1;
}

#endif
