// Pointers, and accesses through them. Part of Triton.td.

def AddPointerOp : TT_Op<"addptr", "Moves pointers by a number of elements",
    (ins Pointers:$ptr, Integers:$offset), (outs Pointers:$result),
    "$ptr `,` $offset attr-dict `:` type($result) `,` type($offset)",
    [Pure, Elementwise, AllTypesMatch<["ptr", "result"]>]>;

def BlockPointerOp : TT_Op<"make_tensor_ptr", "Points at one block of a strided array",
    (ins PointerType:$base, Variadic<I64>:$shape, Variadic<I64>:$strides, Variadic<I32>:$offsets,
         DenseI32ArrayAttr:$order), (outs PointerType:$result),
    [{$base `,` `[` $shape `]` `,` `[` $strides `]` `,` `[` $offsets `]` attr-dict `:`
      type($result)}],
    [Pure, SameVariadicOperandSize, TypesMatchWith<"needs a pointer to the block's elements",
                                                   "result", "base", "::mlir::tt::baseFor($_self)">]> {
  let hasVerifier = 1;
}

def AdvanceOp : TT_Op<"advance", "Moves a block along each axis",
    (ins PointerType:$ptr, Variadic<I32>:$offsets), (outs PointerType:$result),
    "$ptr `,` `[` $offsets `]` attr-dict `:` type($result)", [Pure, AllTypesMatch<["ptr", "result"]>]> {
  let hasVerifier = 1;
}

def AddressOp : TT_Op<"address",
    "Pointers into one buffer. Foothill's lowering uses this op, and Triton does not have it",
    (ins MemRefRankOf<[AnyType], [1]>:$buffer, OneOrTile<[I64]>:$offsets), (outs Pointers:$result),
    "$buffer `[` $offsets `]` attr-dict `:` type($buffer) `,` type($offsets) `->` type($result)",
    [Pure]>;

defvar Hints = (ins DefaultValuedAttr<Cache, "Cache::None">:$cache,
                    DefaultValuedAttr<Eviction, "Eviction::Normal">:$evict);
class HintList {
  string text = " oilist(`cacheModifier` `=` $cache | `evictionPolicy` `=` $evict) attr-dict ";
}
defvar Checked = (ins DefaultValuedAttr<DenseI32ArrayAttr, "::llvm::ArrayRef<int32_t>{}">:$boundaryCheck);
class PointsAt<string name> : TypesMatchWith<name # " must be what the pointer points at", "ptr", name,
                                             "::mlir::tt::valueFor($_self)">;
defvar Masked = Follows<"ptr", "mask", "maskFor">;

def LoadOp : TT_Op<"load", "What the pointers point at where `mask` holds, else `other`",
    !con((ins Pointers:$ptr, Optional<Mask>:$mask, Optional<Numbers>:$other), Checked,
         (ins OptionalAttr<Padding>:$padding), Hints, (ins DefaultValuedAttr<BoolAttr, "false">:$isVolatile)),
    (outs Numbers:$result), "$ptr (`,` $mask^)? (`,` $other^)?" # HintList<>.text # "`:` type($ptr)",
    [AttrSizedOperandSegments, MemoryEffects<[MemRead]>, PointsAt<"result">, Masked,
     Follows<"ptr", "other", "valueFor">]> {
  let builders = [OpBuilder<(ins "Value":$ptr, "Value":$mask, "Value":$other), [{
    build($_builder, $_state, valueFor(ptr.getType()), ptr, mask, other, ArrayRef<int32_t>(),
          PaddingAttr());
  }]>];
}

def StoreOp : TT_Op<"store", "Writes where `mask` holds",
    !con((ins Pointers:$ptr, Numbers:$value, Optional<Mask>:$mask), Checked, Hints), (outs),
    "$ptr `,` $value (`,` $mask^)?" # HintList<>.text # "`:` type($ptr)",
    [MemoryEffects<[MemWrite]>, PointsAt<"value">, Masked]>;

defvar Atomicity = (ins Ordering:$sem, Scope:$scope);
def AtomicUpdateOp : TT_Op<"atomic_rmw", "Combines into memory, and gives what was there",
    !con((ins Update:$atomic_rmw_op, Pointers:$ptr, Numbers:$value, Optional<Mask>:$mask), Atomicity),
    (outs Numbers:$result),
    [{$atomic_rmw_op `,` $sem `,` $scope `,` $ptr `,` $value (`,` $mask^)? attr-dict `:`
      functional-type(operands, $result)}], [PointsAt<"value">, PointsAt<"result">, Masked]>;

def AtomicSwapOp : TT_Op<"atomic_cas", "Writes where memory is as expected, and gives what was there",
    !con((ins Pointers:$ptr, Numbers:$expected, Numbers:$value), Atomicity), (outs Numbers:$result),
    "$sem `,` $scope `,` $ptr `,` $expected `,` $value attr-dict `:` functional-type(operands, $result)",
    [PointsAt<"expected">, PointsAt<"value">, PointsAt<"result">]>;

let hasVerifier = 1 in {
  def DescriptorOp : TT_Op<"make_tensor_descriptor", "Describes a strided array",
      (ins PointerType:$base, Variadic<I32>:$shape, Variadic<I64>:$strides,
           DefaultValuedAttr<Padding, "Padding::Zero">:$padding), (outs DescriptorType:$result),
      "$base `,` `[` $shape `]` `,` `[` $strides `]` attr-dict `:` type($base) `,` type($result)",
      [Pure, SameVariadicOperandSize]>;

  def DescriptorLoadOp : TT_Op<"descriptor_load", "Reads a block, padded where it leaves the array",
      !con((ins DescriptorType:$desc, Variadic<I32>:$offsets), Hints), (outs NumberTile:$result),
      "$desc `[` $offsets `]`" # HintList<>.text # "`:` qualified(type($desc)) `->` type($result)",
      [MemoryEffects<[MemRead]>]>;

  def DescriptorStoreOp : TT_Op<"descriptor_store", "Writes the part of a block that is in the array",
      (ins DescriptorType:$desc, NumberTile:$value, Variadic<I32>:$offsets), (outs),
      "$desc `[` $offsets `]` `,` $value attr-dict `:` qualified(type($desc)) `,` type($value)",
      [MemoryEffects<[MemWrite]>]>;
}
