// Functions of the device library, and the extensions of Triton-Ascend.
#include "compiler/Conversion/TritonToLinalg/Lowering.h"
#include "compiler/Dialect/HFusion/HFusion.h"
#include "compiler/Dialect/HIVM/HIVM.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;

namespace foothill::triton {
namespace {

Value callFunction(Builder &b, tt::ExternOp op) {
  auto hasResultsShape = [&](Type type) { return tt::shapeOf(type) == tt::shapeOf(op.getType()); };
  if (op.getInputs().empty() || !llvm::all_of(op.getInputs().getTypes(), hasResultsShape))
    return nullptr;
  return mapElements(b, op.getInputs(), op.getType(), [&](ValueRange elements) -> Value {
    Values operands = llvm::map_to_vector(elements, [&](Value element) {
      return arrays::convert(b, element, elements[0].getType());
    });
    StringRef name = op.getSymbol();
    (void)(name.consume_front("__hmf_") || name.consume_front("__nv_"));
    Value result = arrays::applyFunction(b, name, operands);
    if (!result && name.consume_back("f"))
      result = arrays::applyFunction(b, name, operands);
    return result ? arrays::convert(b, result, getElementTypeOrSelf(op.getType())) : nullptr;
  });
}

/// Its tiles come first among the operands, and then integers.
class Extension {
public:
  Extension(Builder &b, tt::ExternOp op) : b(b), op(op) {
    for (Value input : op.getInputs())
      if (isa<TensorType>(input.getType()))
        tiles.push_back(input);
      else if (input.getType().isInteger())
        numbers.push_back(
            getAsOpFoldResult(b.createOrFold<arith::IndexCastOp>(b.getIndexType(), input)));
  }

  /// Null if there is no such extension on these operands.
  Value build(StringRef name) {
    if (tiles.empty())
      return onCores(name);
    size_t rank = arrays::rankOf(tiles[0]);
    ArrayRef<OpFoldResult> all = numbers;
    if (name == "get_element" && numbers.size() == rank)
      return b.create<tensor::ExtractOp>(
          tiles[0],
          llvm::map_to_vector(numbers, [&](OpFoldResult at) { return arrays::asIndex(b, at); }));
    if (name == "extract_slice" && numbers.size() == 2 * rank &&
        tt::shapeOf(op.getType()).size() == rank)
      return b.create<tensor::ExtractSliceOp>(tiles[0], all.take_front(rank),
                                              extentsOf(b, op.getType()), all.drop_front(rank));
    if (name == "insert_slice" && numbers.size() == 2 * rank && tiles.size() == 2)
      return b.create<tensor::InsertSliceOp>(tiles[1], tiles[0], all.take_front(rank),
                                             extentsOf(b, tiles[1].getType()),
                                             all.drop_front(rank));
    std::optional<SmallVector<int64_t>> known = getConstantIntValues(numbers);
    if (name == "flip" && known && known->size() == 1)
      return b.create<hfusion::FlipOp>(op.getType(), tiles[0], known->front());
    if (name == "sort" && known && known->size() == 2)
      return b.create<hfusion::SortOp>(op.getType(), tiles[0], known->back() != 0, known->front())
          ->getResult(0);
    return nullptr;
  }

private:
  /// Those that give nothing give a zero, since the op must have a result.
  Value onCores(StringRef name) {
    if (name == "sub_vec_id")
      return b.create<hivm::GetSubBlockIdxOp>(b.getI64Type());
    std::optional<int64_t> id =
        numbers.size() == 1 ? getConstantIntValue(numbers[0]) : std::nullopt;
    std::optional<hivm::SyncBlockMode> mode;
    if (name.consume_front("sync_block_"))
      mode = hivm::symbolizeSyncBlockMode(name.upper());
    if (!id || !mode)
      return nullptr;
    auto all = b.getAttr<hivm::PipeAttr>(hivm::PIPE::PIPE_ALL);
    bool cube = mode == hivm::SyncBlockMode::ALL_CUBE || mode == hivm::SyncBlockMode::ALL;
    bool vector = mode != hivm::SyncBlockMode::ALL_CUBE;
    b.create<hivm::SyncBlockOp>(b.getAttr<hivm::SyncBlockModeAttr>(*mode), b.getI16IntegerAttr(*id),
                                Value(), cube ? all : nullptr, nullptr, vector ? all : nullptr,
                                nullptr);
    return b.create<arith::ConstantIntOp>(0, 32);
  }

  Builder &b;
  tt::ExternOp op;
  Values tiles;
  Extents numbers;
};

} // namespace

FailureOr<Value> lowerExtern(Builder &b, tt::ExternOp op) {
  Value result =
      op.getLibname() == "ascend" ? Extension(b, op).build(op.getSymbol()) : callFunction(b, op);
  if (result && result.getType() == op.getType())
    return result;
  return op.emitError("there is no function '")
         << op.getSymbol() << "' from " << op.getInputs().getTypes() << " to " << op.getType();
}

} // namespace foothill::triton
