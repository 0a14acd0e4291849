#include "compiler/Transforms/Schedule/Epilogue.h"

#include "compiler/Conversion/HFusionToHIVM/ScalarFunction.h"

#include "mlir/IR/Matchers.h"

using namespace mlir;

namespace foothill::schedule {
namespace {

constexpr unsigned columnAxis = 2;

class Absorber {
public:
  Absorber(Product &product, TiledKernel kernel, TileId tile)
      : product(product), kernel(std::move(kernel)), tile(tile) {}

  void run() {
    fold(
        [&](const Step &step, const ScalarFunction &function) { return foldBias(step, function); });
    auto foldRelu = [&](const Step &step, const ScalarFunction &function) {
      return isRelu(step, function) && (product.relu = true);
    };
    fold(foldRelu);
    fold([](const Step &, const ScalarFunction &function) {
      return function.function == Function::Convert && function.type == DType::F32 &&
             bitWidth(function.resultType) == 16 && isFloat(function.resultType) &&
             function.rounding == Rounding::NearestEven;
    });

    // Rounding keeps the sign, so a ReLU may as well come before it.
    fold(foldRelu);

    // What is left starts by loading the tile as the fixpipe wrote it.
    Step load =
        *llvm::find_if(kernel.steps, [&](const Step &step) { return isProduct(step, product); });
    load.outputs = {tile};
    SmallVector<TileId> stored;
    std::vector<Step> stores;
    for (const Step &step : kernel.steps)
      if (step.kind == Step::Kind::Store) {
        stored.push_back(step.inputs[0]);
        stores.push_back(step);
      }
    std::vector<Step> steps = {load};
    for (unsigned index : kernel.cone(stored, [&](TileId other) { return other == tile; }))
      steps.push_back(kernel.steps[index]);
    const Transfer &first = stores.front().transfer;
    if (steps.size() == 1 && stores.size() == 1 && first.axisOfDim == load.transfer.axisOfDim &&
        isConstantIntValue(first.view.dims.back().stride, 1)) {
      product.c = first.view;
      return;
    }
    llvm::append_range(steps, stores);
    kernel.steps = std::move(steps);
    product.stored = kernel.tiles[tile].element;
    product.epilogue = std::move(kernel);
  }

  static bool isProduct(const Step &step, const Product &product) {
    return step.kind == Step::Kind::Load && step.transfer.view.base == product.c.base;
  }

private:
  static std::optional<ScalarFunction> functionOf(const Step &step) {
    if (step.kind != Step::Kind::Generic ||
        step.op->getRegion(0).front().getOperations().size() != 2)
      return std::nullopt;
    return scalarFunctionOf(&step.op->getRegion(0).front().front());
  }

  /// Steps past the tile's only user, if that is one function that `accept` takes in.
  void fold(function_ref<bool(const Step &, const ScalarFunction &)> accept) {
    auto uses = [&](const Step &step) { return llvm::is_contained(step.operands(), tile); };
    if (llvm::count_if(kernel.steps, uses) != 1)
      return;
    const Step &step = *llvm::find_if(kernel.steps, uses);
    if (std::optional<ScalarFunction> function = functionOf(step);
        function && accept(step, *function))
      tile = step.outputs[0];
  }

  const Step &producerOf(TileId wanted) const {
    return *llvm::find_if(
        kernel.steps, [&](const Step &step) { return llvm::is_contained(step.outputs, wanted); });
  }

  bool foldBias(const Step &step, const ScalarFunction &function) {
    SmallVector<TileId> others = step.operands();
    llvm::erase(others, tile);
    if (function.function != Function::Add || others.size() != 1 ||
        kernel.tiles[others[0]].axes != axisBit(columnAxis))
      return false;
    // The bias table widens f16 as it is filled.
    const Step *source = &producerOf(others[0]);
    if (std::optional<ScalarFunction> widen = functionOf(*source);
        widen && widen->function == Function::Convert && widen->type == DType::F16 &&
        widen->resultType == DType::F32 && source->operands().size() == 1)
      source = &producerOf(source->operands()[0]);
    if (source->kind != Step::Kind::Load || source->axes != axisBit(columnAxis) ||
        !isConstantIntValue(source->transfer.view.dims[0].stride, 1))
      return false;
    product.bias = source->transfer.view;
    return true;
  }

  static bool isRelu(const Step &step, const ScalarFunction &function) {
    Operation &op = step.op->getRegion(0).front().front();
    return function.function == Function::Max && !function.isUnsigned() &&
           llvm::any_of(op.getOperands(), [](Value operand) {
             return matchPattern(operand, m_PosZeroFloat()) || matchPattern(operand, m_Zero());
           });
  }

  Product &product;
  TiledKernel kernel;
  TileId tile;
};

} // namespace

bool absorbReader(IndexMath &b, Product &product, const TiledKernel &reader, bool batched) {
  auto isProduct = [&](const Step &step) { return Absorber::isProduct(step, product); };
  if (reader.reduced || reader.pinned || llvm::count_if(reader.steps, isProduct) != 1)
    return false;
  const Step &load = *llvm::find_if(reader.steps, isProduct);
  SmallVector<unsigned> order = load.transfer.axisOfDim;
  auto storesPart = [&](const Step &step) {
    return step.kind == Step::Kind::Store && step.axes != reader.axes;
  };
  if (load.axes != reader.axes || order.size() != 2u + batched ||
      llvm::any_of(reader.steps, storesPart) ||
      !isEqualConstantIntOrValueArray(load.transfer.view.sizes(),
                                      ArrayRef(product.c.sizes()).drop_front(!batched)))
    return false;

  TiledKernel kernel = reader;
  if (!batched) {
    order.insert(order.begin(), kernel.extents.size());
    kernel.extents.push_back(b.index(1));
  }
  kernel.renumber(order);
  Absorber(product, std::move(kernel), load.outputs[0]).run();
  if (product.c.dims.size() == 2)
    product.c.dims.insert(product.c.dims.begin(), {b.index(1), b.index(0)});
  return true;
}

} // namespace foothill::schedule
