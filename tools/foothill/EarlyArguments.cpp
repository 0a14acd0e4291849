#include "tools/foothill/EarlyArguments.h"

#include "compiler/Dialect/HIVM/Dialect.h"
#include "runtime/HostMemory.h"

namespace foothill::cli {

EarlyArguments::EarlyArguments(const Options &options, const Source &source) {
  const SimulationOptions &simulation = options.simulation;
  if (simulation.threads <= 1 || !simulation.values || !options.arguments.empty() ||
      !options.sweeps.empty())
    return;
  // An error in the source waits for these, and they are made before their size is checked.
  const double mostBytes = std::min<uint64_t>(availableHostBytes() / 8, 1 << 30);
  std::map<size_t, Tensor> tensors;
  double bytes = 0;
  for (auto [index, type] : llvm::enumerate(source.argumentTypes())) {
    auto tensor = llvm::dyn_cast<mlir::RankedTensorType>(type);
    if (!tensor || !tensor.hasStaticShape() || tensor.getRank() > maxRank)
      return;
    const std::optional<DType> element = mlir::hivm::dtypeOf(tensor.getElementType());
    double elements = 1;
    for (int64_t extent : tensor.getShape())
      elements *= std::max<int64_t>(extent, 1);
    if (!element)
      return;
    bytes += elements * byteWidth(*element);
    if (bytes > mostBytes)
      return;
    tensors[index] = Tensor::zeros(*element, tensor.getShape().vec());
  }
  fill.emplace(std::move(tensors), simulation.seed, simulation.threads);
}

std::map<size_t, Tensor> EarlyArguments::take() {
  if (!fill)
    return {};
  std::map<size_t, Tensor> tensors = fill->finish();
  fill.reset();
  return tensors;
}

} // namespace foothill::cli
