include "compiler/Dialect/Enums.td"
include "mlir/IR/OpBase.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Annotation_Dialect : Dialect {
  let name = "annotation";
  let summary = "Hints about values";
  let cppNamespace = "::mlir::annotation";
  let useDefaultAttributePrinterParser = 1;
}

def EffectModeEnum : CountedEnum<Annotation_Dialect, "EffectMode", ["Write", "Read"],
                                 ["write", "read"]>;
def EffectModeAttr : CaseAttr<Annotation_Dialect, EffectModeEnum, "effect_mode">;
def FilterPassesAttr : OneParameterAttr<Annotation_Dialect, "FilterPasses", "filter_passes",
                                        (ins "StringAttr":$passes)>;

def MarkOp : Op<Annotation_Dialect, "mark", [MemoryEffects<[MemWrite]>]> {
  let summary = "Attaches attributes, and computed `values` under `keys`, to a value";
  let description = "It touches no memory. Its write effect only keeps it from being erased.";
  let arguments = (ins AnyType:$src, Variadic<AnyType>:$values, OptionalAttr<StrArrayAttr>:$keys);
  let assemblyFormat = [{
    $src attr-dict (`keys` `=` $keys^)? (`values` `=` `[` $values^ `:` type($values) `]`)?
    `:` type($src)
  }];
  let builders = [OpBuilder<(ins "Value":$src), "$_state.addOperands(src);">];
  let hasVerifier = 1;
}
