#include "compiler/Transforms/Entry/Builtins.h"

#include "compiler/Dialect/HFusion/HFusion.h"
#include "compiler/Dialect/HIVM/RareOps.h"
#include "compiler/Dialect/HIVM/VectorCalls.h"
#include "compiler/Transforms/Entry/IrregularAccess.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/ImplicitLocOpBuilder.h"
#include "mlir/IR/Verifier.h"

using namespace mlir;

namespace foothill {
namespace {

class BuiltinCall {
public:
  BuiltinCall(func::CallOp call, func::FuncOp callee)
      : call(call), callee(callee), builder(call.getLoc(), call) {}

  /// Null if there is no such builtin for these operands.
  Operation *convert(StringRef name) {
    if (name.starts_with("print"))
      return print();
    if (call.getNumOperands() == 0)
      return nullptr;
    Value source = call.getOperand(0);
    if (name.starts_with("assert"))
      return builder.create<hfusion::AssertOp>(text("msg"), source);

    if (name.starts_with("indirect_load"))
      return indirectLoad();
    if (name.starts_with("indirect_store") && isIndirect(operandAt(2)))
      return builder.create<hivm::IndirectStoreOp>(source, operandAt(1), operandAt(2),
                                                   operandAt(3));
    if (isa<MemRefType>(source.getType())) {
      Operation *access = call.getNumResults() == 0 ? windowStore(name) : windowLoad(name);
      return access && succeeded(verify(access)) ? access : nullptr;
    }

    TypeRange types = call.getResultTypes();
    std::optional<int64_t> axis = axisAt(name.starts_with("gather") ? 2 : 1);
    if (types.empty() || !isa<RankedTensorType>(types[0]) || !axis)
      return nullptr;
    bool flag = constantAt(2).value_or(0) != 0, propagatesNan = constantAt(3).value_or(1) != 0;
    if (name.starts_with("flip"))
      return builder.create<hfusion::FlipOp>(types, source, *axis);
    if (name.starts_with("sort"))
      return builder.create<hfusion::SortOp>(types, source, flag, *axis);
    if (name.starts_with("cumsum"))
      return builder.create<hfusion::CumsumOp>(types, source, ArrayRef(*axis), flag);
    if (name.starts_with("cumprod"))
      return builder.create<hfusion::CumprodOp>(types, source, ArrayRef(*axis), flag);
    if (name.starts_with("cummax"))
      return builder.create<hfusion::CummaxOp>(types, source, ArrayRef(*axis), flag, propagatesNan);
    if (name.starts_with("cummin"))
      return builder.create<hfusion::CumminOp>(types, source, ArrayRef(*axis), flag, propagatesNan);
    if (!name.starts_with("gather") || !cast<ShapedType>(types[0]).hasStaticShape())
      return nullptr;
    Value empty = builder.create<tensor::EmptyOp>(types[0], ValueRange());
    return builder.create<hfusion::GatherOp>(types, source, call.getOperand(1), empty, *axis);
  }

private:
  StringRef text(StringRef attribute) {
    auto string = callee->getAttrOfType<StringAttr>(attribute);
    return string ? string.getValue() : "";
  }

  Value operandAt(unsigned position) {
    return position < call.getNumOperands() ? call.getOperand(position) : Value();
  }

  std::optional<int64_t> constantAt(unsigned position) {
    return operandAt(position) ? getConstantIntValue(operandAt(position)) : std::nullopt;
  }

  /// An axis of the first operand. Negative ones count from the end.
  std::optional<int64_t> axisAt(unsigned position) {
    auto type = dyn_cast<RankedTensorType>(call.getOperand(0).getType());
    std::optional<int64_t> axis = constantAt(position);
    if (!type || !axis)
      return std::nullopt;
    return *axis < 0 ? *axis + type.getRank() : *axis;
  }

  /// Whether the call begins with a pointer and a tensor of offsets, and these values are a tensor.
  bool isIndirect(Value values) {
    return values && isa<RankedTensorType>(values.getType()) &&
           isa<MemRefType>(operandAt(0).getType()) && isa<RankedTensorType>(operandAt(1).getType());
  }

  Operation *indirectLoad() {
    auto type = call.getNumResults() == 1 ? dyn_cast<RankedTensorType>(call.getType(0)) : nullptr;
    if (!type || !type.hasStaticShape() || !type.getElementType().isIntOrFloat() || !operandAt(1))
      return nullptr;
    Value other =
        operandAt(3) ? operandAt(3) : builder.create<arith::ConstantOp>(builder.getZeroAttr(type));
    if (!isIndirect(other))
      return nullptr;
    return builder.create<hivm::IndirectLoadOp>(type, operandAt(0), operandAt(1), other,
                                                operandAt(2), /*other=*/Value());
  }

  /// The operands from `first` on, as `count` lists with one for each axis of a tile. Empty unless
  /// at most `spare` operands follow them.
  SmallVector<ValueRange> listsFor(Value tile, size_t first, size_t count, size_t spare = 0) {
    auto type = tile ? dyn_cast<RankedTensorType>(tile.getType()) : nullptr;
    size_t rank = type ? type.getRank() : 0, end = first + count * rank;
    SmallVector<ValueRange> lists;
    if (rank != 0 && call.getNumOperands() >= end && call.getNumOperands() <= end + spare)
      for (size_t start = first; start < end; start += rank)
        lists.push_back(call.getOperands().slice(start, rank));
    return lists;
  }

  Operation *windowStore(StringRef name) {
    auto at = [&](unsigned position) { return operandAt(position); };
    if (auto lists = listsFor(at(1), 3, 2); name.starts_with("stride_store") && !lists.empty())
      return builder.create<hivm::StrideStoreOp>(at(0), at(1), at(2), lists[0], lists[1]);
    if (auto lists = listsFor(at(1), 5, 3); name.starts_with("scatter_ub_to_out") && !lists.empty())
      return builder.create<hivm::ScatterTOp>(at(0), at(1), at(2), at(3), at(4), lists[0], lists[1],
                                              lists[2]);
    if (auto lists = listsFor(at(2), 5, 3); name.starts_with("index_put") && !lists.empty())
      return builder.create<hivm::IndexPutOp>(at(0), at(1), at(2), at(3), at(4), lists[0], lists[1],
                                              lists[2]);
    return nullptr;
  }

  Operation *windowLoad(StringRef name) {
    auto type = dyn_cast<RankedTensorType>(call.getType(0));
    if (!type || !type.hasStaticShape() || !type.getElementType().isIntOrFloat())
      return nullptr;
    auto at = [&](unsigned position) { return operandAt(position); };
    Value tile = builder.create<tensor::EmptyOp>(type, ValueRange());
    if (auto lists = listsFor(tile, 3, 2); name.starts_with("stride_load") && !lists.empty())
      return builder.create<hivm::StrideLoadOp>(type, at(0), tile, at(1), at(2), lists[0],
                                                lists[1]);
    if (auto lists = listsFor(tile, 4, 2); name.starts_with("embedding_gather") && !lists.empty())
      return builder.create<hivm::EmbeddingGatherOp>(type, at(0), at(1), tile, at(2), lists[0],
                                                     lists[1]);
    SmallVector<ValueRange> lists = listsFor(tile, 4, 3, /*spare=*/1);
    if (!name.ltrim('_').starts_with("gather_out_to_ub") || lists.empty())
      return nullptr;
    Value other = at(4 + 3 * type.getRank());
    if (!other)
      other = builder.create<arith::ConstantOp>(builder.getZeroAttr(type.getElementType()));
    if (other.getType() != type.getElementType())
      return nullptr;
    tile = builder.create<linalg::FillOp>(other, tile).getResult(0);
    return builder.create<hivm::GatherTOp>(type, at(0), at(1), tile, at(2), at(3), lists[0],
                                           lists[1], lists[2]);
  }

  Operation *print() {
    auto hex = callee->getAttrOfType<BoolAttr>("hex");
    SmallVector<Value> shown = call.getOperands();
    if (shown.empty())
      shown.push_back(builder.create<arith::ConstantIntOp>(0, 32));
    Operation *last = nullptr;
    for (Value value : shown)
      last = builder.create<hfusion::PrintOp>(text("prefix"), hex && hex.getValue(), value);
    return last;
  }

  func::CallOp call;
  func::FuncOp callee;
  ImplicitLocOpBuilder builder;
};

} // namespace

LogicalResult convertTritonBuiltins(ModuleOp module) {
  SymbolTable symbols(module);
  SetVector<Operation *> declarations;
  WalkResult walk = module.walk([&](func::CallOp call) -> WalkResult {
    StringRef name = call.getCallee();
    auto callee = symbols.lookup<func::FuncOp>(name);
    if (!callee || !callee.isExternal() || hivm::isVectorFunction(callee) ||
        !name.consume_front("triton_"))
      return success();
    Operation *op = BuiltinCall(call, callee).convert(name);
    if (!op || op->getResultTypes() != call.getResultTypes())
      return call.emitError("the Triton builtin @") << callee.getName() << " is not supported";
    call->replaceAllUsesWith(op);
    call.erase();
    declarations.insert(callee);
    return success();
  });
  if (walk.wasInterrupted())
    return failure();
  for (Operation *declaration : declarations)
    declaration->erase();
  return lowerIrregularAccesses(module);
}

} // namespace foothill
