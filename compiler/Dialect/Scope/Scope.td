include "mlir/IR/OpBase.td"
include "mlir/Interfaces/ControlFlowInterfaces.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Scope_Dialect : Dialect {
  let name = "scope";
  let summary = "Groups of ops that carry attributes";
  let cppNamespace = "::mlir::scope";
}

def ScopeOp : Op<Scope_Dialect, "scope",
    [DeclareOpInterfaceMethods<RegionBranchOpInterface>, NoRegionArguments, RecursiveMemoryEffects,
     SingleBlockImplicitTerminator<"ReturnOp">]> {
  let summary = "Runs its body once";
  let arguments = (ins UnitAttr:$no_inline);
  let results = (outs Variadic<AnyType>:$results);
  let regions = (region SizedRegion<1>:$region);
  let hasCustomAssemblyFormat = 1;
}

def ReturnOp : Op<Scope_Dialect, "return", [HasParent<"ScopeOp">, Pure, ReturnLike, Terminator]> {
  let arguments = (ins Variadic<AnyType>:$results);
  let builders = [OpBuilder<(ins), "build($_builder, $_state, ValueRange());">];
  let assemblyFormat = "attr-dict ($results^ `:` type($results))?";
}
