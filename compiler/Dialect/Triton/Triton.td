// Triton 3.6's own IR, in its custom and its generic form.
include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/EnumAttr.td"
include "mlir/IR/OpAsmInterface.td"
include "mlir/Interfaces/FunctionInterfaces.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Triton_Dialect : Dialect {
  let name = "tt";
  let cppNamespace = "::mlir::tt";
  let summary = "Programs on tiles and pointers, as Triton's front end writes them";
  let useDefaultTypePrinterParser = 1;
}

def PointerType : TypeDef<Triton_Dialect, "Pointer"> {
  let summary = "pointer to a number, or to a block of a strided array";
  let mnemonic = "ptr";
  let parameters = (ins "Type":$pointee, DefaultValuedParameter<"int", "1">:$addressSpace);
  let assemblyFormat = "`<` $pointee (`,` $addressSpace^)? `>`";
  let genVerifyDecl = 1;
}

def DescriptorType : TypeDef<Triton_Dialect, "Descriptor"> {
  let summary = "strided array that is read and written in blocks";
  let mnemonic = "tensordesc";
  let parameters = (ins "RankedTensorType":$block);
  let assemblyFormat = "`<` $block `>`";
}

// Triton stores these as plain integers, which count from `first`.
class TT_Enum<string name, list<string> cases, list<string> spellings, int first = 0>
    : I32EnumAttr<name, name,
                  !foreach(i, !range(cases), I32EnumAttrCase<cases[i], !add(i, first), spellings[i]>)> {
  let cppNamespace = "::mlir::tt";
}
def Axis : TT_Enum<"Axis", ["X", "Y", "Z"], ["x", "y", "z"]>;
def Cache : TT_Enum<"Cache", ["None", "CA", "CG", "WB", "CS", "WT", "CV"],
                    ["none", "ca", "cg", "wb", "cs", "wt", "cv"], 1>;
def Eviction : TT_Enum<"Eviction", ["Normal", "First", "Last"],
                       ["evict_normal", "evict_first", "evict_last"], 1>;
def Padding : TT_Enum<"Padding", ["Zero", "NaN"], ["zero", "nan"], 1>;
def Update : TT_Enum<"Update",
    ["And", "Or", "Xor", "Add", "FAdd", "Max", "Min", "UMax", "UMin", "Exchange"],
    ["and", "or", "xor", "add", "fadd", "max", "min", "umax", "umin", "exch"], 1>;
def Ordering : TT_Enum<"Ordering", ["Relaxed", "Acquire", "Release", "Both"],
                       ["relaxed", "acquire", "release", "acq_rel"], 1>;
def Scope : TT_Enum<"Scope", ["Device", "Program", "System"], ["gpu", "cta", "sys"], 1>;
def Narrowing : TT_Enum<"Narrowing", ["TowardZero", "NearestEven"], ["rtz", "rtne"]>;
def Precision : TT_Enum<"Precision", ["TF32", "TF32x3", "IEEE", "BF16x3", "BF16x6"],
                        ["tf32", "tf32x3", "ieee", "bf16x3", "bf16x6"]>;
def NaNRule : I32EnumAttr<"NaNRule", "NaNRule", [I32EnumAttrCase<"Ignore", 0, "none">,
                                                 I32EnumAttrCase<"Propagate", 0xFFFF, "all">]> {
  let cppNamespace = "::mlir::tt";
}

class TileOf<list<Type> elements> : StaticShapeTensorOf<elements>;
class OneOrTile<list<Type> elements> : AnyTypeOf<!listconcat(elements, [TileOf<elements>])>;
defvar Tile = TileOf<[AnyFloat, AnySignlessInteger, PointerType]>;
defvar NumberTile = TileOf<[AnyFloat, AnySignlessInteger]>;
defvar Scalar = AnyTypeOf<[AnyFloat, AnySignlessInteger, PointerType]>;
defvar Anything = OneOrTile<[AnyFloat, AnySignlessInteger, PointerType]>;
defvar Numbers = OneOrTile<[AnyFloat, AnySignlessInteger]>;
defvar Floats = OneOrTile<[AnyFloat]>;
defvar Integers = OneOrTile<[AnySignlessInteger]>;
defvar Pointers = OneOrTile<[PointerType]>;
defvar Mask = OneOrTile<[I1]>;

class TT_Op<string mnemonic, string meaning, dag inputs, dag outputs, string format,
            list<Trait> traits = []> : Op<Triton_Dialect, mnemonic, traits> {
  let summary = meaning;
  let arguments = inputs;
  let results = outputs;
  let assemblyFormat = !if(!empty(format), ?, format);
}

//===--- Functions ---===//

def FuncOp : TT_Op<"func", "A kernel if it is public, else a function that kernels call",
    (ins SymbolNameAttr:$sym_name, TypeAttrOf<FunctionType>:$function_type,
         OptionalAttr<StrAttr>:$sym_visibility, OptionalAttr<DictArrayAttr>:$arg_attrs,
         OptionalAttr<DictArrayAttr>:$res_attrs), (outs), "",
    [FunctionOpInterface, IsolatedFromAbove]> {
  let regions = (region AnyRegion:$body);
  let hasCustomAssemblyFormat = 1;
  let extraClassDeclaration = [{
    Region *getCallableRegion() { return &getBody(); }
    ArrayRef<Type> getArgumentTypes() { return getFunctionType().getInputs(); }
    ArrayRef<Type> getResultTypes() { return getFunctionType().getResults(); }
  }];
}

def CallOp : TT_Op<"call", "Calls a function",
    (ins FlatSymbolRefAttr:$callee, Variadic<AnyType>:$inputs), (outs Variadic<AnyType>:$outputs),
    "$callee `(` $inputs `)` attr-dict `:` functional-type($inputs, $outputs)">;

class Ending<string mnemonic, string parent>
    : TT_Op<mnemonic, "Ends its region", (ins Variadic<AnyType>:$values), (outs),
            "($values^)? attr-dict (`:` type($values)^)?", [Pure, Terminator, HasParent<parent>]>;
def ReturnOp : Ending<"return", "FuncOp">;

def ProgramIdOp : TT_Op<"get_program_id", "This program's place in the grid", (ins Axis:$axis),
                        (outs I32:$result), "$axis attr-dict `:` type($result)", [Pure]>;
def ProgramCountOp : TT_Op<"get_num_programs", "An extent of the grid", (ins Axis:$axis),
                           (outs I32:$result), "$axis attr-dict `:` type($result)", [Pure]>;

//===--- Shapes ---===//

class Arrow { string text = "attr-dict `:` type($src) `->` type($result)"; }
class ShapeOp<string mnemonic, string meaning, dag attributes = (ins), string keywords = "">
    : TT_Op<mnemonic, meaning, !con((ins Tile:$src), attributes), (outs Tile:$result),
            "$src " # keywords # Arrow<>.text, [Pure, SameOperandsAndResultElementType]> {
  let hasVerifier = 1;
}

def RangeOp : TT_Op<"make_range", "The integers from `start` up to `end`",
    (ins I32Attr:$start, I32Attr:$end), (outs TileOf<[I32]>:$result), "attr-dict `:` type($result)",
    [Pure]> {
  let hasVerifier = 1;
}
def SplatOp : TT_Op<"splat", "One value throughout", (ins Scalar:$src), (outs Tile:$result),
                    "$src " # Arrow<>.text, [Pure, SameOperandsAndResultElementType]>;
def UnsplatOp : TT_Op<"unsplat", "The only element", (ins Tile:$src), (outs Scalar:$result),
    "$src attr-dict `:` type($src)",
    [Pure, TypesMatchWith<"gives an element", "src", "result", "getElementTypeOrSelf($_self)">]>;
def ExpandDimsOp : ShapeOp<"expand_dims", "Inserts an axis of extent 1", (ins I32Attr:$axis)>;
def BroadcastOp : ShapeOp<"broadcast", "Repeats axes of extent 1">;
def TransOp : ShapeOp<"trans", "Axis i of the result is `order[i]`", (ins DenseI32ArrayAttr:$order)>;
def ReshapeOp : ShapeOp<"reshape", "The same elements in the same order",
    (ins UnitAttr:$allow_reorder, UnitAttr:$efficient_layout),
    "(`allow_reorder` $allow_reorder^)? (`efficient_layout` $efficient_layout^)? ">;

class PairOp<string mnemonic, string meaning>
    : TT_Op<mnemonic, meaning, (ins NumberTile:$src, NumberTile:$other), (outs NumberTile:$result),
            "$src `,` $other " # Arrow<>.text, [Pure, SameTypeOperands, SameOperandsAndResultElementType]> {
  let hasVerifier = 1;
}
def CatOp : PairOp<"cat", "One after the other on the first axis">;
def JoinOp : PairOp<"join", "Side by side on a new last axis">;
def SplitOp : TT_Op<"split", "Undoes a join", (ins NumberTile:$src),
    (outs Numbers:$result, Numbers:$other), "$src " # Arrow<>.text,
    [Pure, TypesMatchWith<"gives two halves", "result", "other", "$_self">, SameOperandsAndResultElementType]> {
  let hasVerifier = 1;
}

//===--- Arithmetic ---===//

class CastOp<string mnemonic, string meaning, Type From, Type To, dag attributes = (ins),
             string keywords = "">
    : TT_Op<mnemonic, meaning, !con((ins From:$src), attributes), (outs To:$result),
            "$src attr-dict " # keywords # "`:` type($src) `->` type($result)", [Pure, Elementwise]>;
def BitcastOp : CastOp<"bitcast", "The same bits as another type", Anything, Anything>;
def IntToPointerOp : CastOp<"int_to_ptr", "The pointer to an address", Integers, Pointers>;
def PointerToIntOp : CastOp<"ptr_to_int", "The address of a pointer", Pointers, Integers>;
def FloatToFloatOp : CastOp<"fp_to_fp", "Converts with a chosen rounding", Floats, Floats,
    (ins OptionalAttr<Narrowing>:$rounding), "(`,` `rounding` `=` $rounding^)? ">;

class MathOp<string mnemonic, string meaning, dag inputs, string operands, Type Result = Floats>
    : TT_Op<mnemonic, meaning, inputs, (outs Result:$result),
            operands # " attr-dict `:` type($result)", [Pure, Elementwise, SameOperandsAndResultType]>;
def ClampOp : MathOp<"clampf", "Limits to a range",
    (ins Floats:$x, Floats:$low, Floats:$high, NaNRule:$propagateNan),
    "$x `,` $low `,` $high `,` `propagateNan` `=` $propagateNan">;
def SqrtOp : MathOp<"precise_sqrt", "The square root, correctly rounded", (ins Floats:$x), "$x">;
def DivideOp : MathOp<"precise_divf", "The quotient, correctly rounded",
                      (ins Floats:$x, Floats:$y), "$x `,` $y">;
def MulHighOp : MathOp<"mulhiui", "The upper half of an unsigned product",
                       (ins Integers:$x, Integers:$y), "$x `,` $y", Integers>;

def ExternOp : TT_Op<"extern_elementwise",
    "A function of the device library or, if `libname` is `ascend`, of Ascend's extensions",
    (ins Variadic<Anything>:$inputs, StrAttr:$libname, StrAttr:$libpath, StrAttr:$symbol,
         BoolAttr:$pure),
    (outs Anything:$result), "$inputs attr-dict `:` functional-type($inputs, $result)",
    [DeclareOpInterfaceMethods<MemoryEffectsOpInterface>]>;

def DotOp : TT_Op<"dot", "`c` plus the product of two matrices, or of two batches of them",
    (ins NumberTile:$a, NumberTile:$b, NumberTile:$c,
         DefaultValuedAttr<Precision, "Precision::IEEE">:$inputPrecision,
         DefaultValuedAttr<I32Attr, "0">:$maxNumImpreciseAcc), (outs NumberTile:$result),
    [{$a `,` $b `,` $c (`,` `inputPrecision` `=` $inputPrecision^)? attr-dict `:`
      type($a) `*` type($b) `->` type($result)}],
    [Pure, AllTypesMatch<["c", "result"]>, AllRanksMatch<["a", "b", "c"]>]>;

class CombiningOp<string mnemonic, string meaning, dag attributes>
    : TT_Op<mnemonic, meaning, !con((ins Variadic<NumberTile>:$inputs, I32Attr:$axis), attributes),
            (outs Variadic<Numbers>:$outputs), "", [RecursiveMemoryEffects, SameOperandsShape]> {
  let regions = (region SizedRegion<1>:$combiner);
  let hasRegionVerifier = 1;
}
def ReduceOp : CombiningOp<"reduce", "Combines along an axis, in any order", (ins)>;
def ScanOp : CombiningOp<"scan", "Running combination along an axis", (ins BoolAttr:$reverse)>;
def ReduceReturnOp : Ending<"reduce.return", "ReduceOp">;
def ScanReturnOp : Ending<"scan.return", "ScanOp">;

def GatherOp : TT_Op<"gather", "`src` with its position on `axis` taken from `indices`",
    (ins NumberTile:$src, TileOf<[AnySignlessInteger]>:$indices, I32Attr:$axis,
         UnitAttr:$efficient_layout), (outs NumberTile:$result),
    "$src `[` $indices `]` attr-dict `:` functional-type(operands, results)", [Pure]>;

class Follows<string leader, string name, string function> : OptionalTypesMatchWith<
    name # " must suit " # leader, leader, name, "::mlir::tt::" # function # "($_self)">;

def HistogramOp : TT_Op<"histogram", "Counts the unmasked elements equal to each bin's number",
    (ins TileOf<[AnySignlessInteger]>:$src, Optional<Mask>:$mask),
    (outs TileOf<[AnySignlessInteger]>:$result), "$src (`,` $mask^)? " # Arrow<>.text,
    [Pure, Follows<"src", "mask", "maskFor">]>;

def PrintOp : TT_Op<"print", "Shows values while the kernel runs",
    (ins StrAttr:$prefix, BoolAttr:$hex, Variadic<Numbers>:$values, DenseI32ArrayAttr:$isSigned),
    (outs), "$prefix attr-dict (`:` $values^ `:` type($values))?">;
def AssertOp : TT_Op<"assert", "Reports `message` if an element is false",
    (ins Mask:$condition, StrAttr:$message), (outs),
    "$condition `,` $message attr-dict `:` type($condition)">;

include "compiler/Dialect/Triton/MemoryOps.td"
