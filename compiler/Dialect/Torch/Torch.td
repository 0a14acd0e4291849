include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/OpBase.td"

def Torch_Dialect : Dialect {
  let name = "torch";
  let summary = "PyTorch graphs, as torch-mlir writes them";
  let description = [{
    Nearly all of torch-mlir's ops are written alike, so the dialect declares none and reads any.
    `convert-torch-to-hfusion` checks the operands of those that it lowers.
  }];
  let cppNamespace = "::mlir::torch";
  let extraClassDeclaration = [{
    Type parseType(DialectAsmParser &parser) const override;
    void printType(Type type, DialectAsmPrinter &printer) const override;
    std::optional<ParseOpHook> getParseOperationHook(StringRef name) const override;
    llvm::unique_function<void(Operation *, OpAsmPrinter &)>
    getOperationPrinter(Operation *op) const override;
  }];
}

def ValueTensorType : TypeDef<Torch_Dialect, "ValueTensor"> {
  let summary = "An immutable tensor, as in `!torch.vtensor<[?,8],si32>`";
  let description = "`tensor` has the shape, if known. Its elements are `none` if theirs is not.";
  let typeName = "torch.vtensor";
  let parameters = (ins "TensorType":$tensor);
}

def NamedType : TypeDef<Torch_Dialect, "Named"> {
  let summary = "Any other type, as in `!torch.int` or `!torch.list<int>`";
  let typeName = "torch.named";
  let parameters = (ins StringRefParameter<>:$keyword, ArrayRefParameter<"Type">:$contents);
}
