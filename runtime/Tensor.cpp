#include "runtime/Tensor.h"

#include "simulator/functional/Elementwise.h"
#include "simulator/functional/Functional.h"
#include "simulator/functional/GlobalMemory.h"
#include "simulator/program/Assembly.h"

#include <algorithm>

namespace foothill {
namespace {

View viewOf(const Tensor &tensor) {
  View view{.space = Space::GM, .type = tensor.type, .data = tensor.data()};
  view.rank = tensor.shape.size();
  uint64_t stride = 1;
  for (size_t axis = view.rank; axis-- > 0; stride *= tensor.shape[axis]) {
    view.sizes[axis] = tensor.shape[axis];
    view.strides[axis] = stride;
  }
  return view;
}

} // namespace

Tensor Tensor::zeros(DType type, Shape shape) {
  Tensor tensor{type, std::move(shape)};
  if (tensor.shape.size() > maxRank)
    throw InputError("an array may have at most " + std::to_string(maxRank) + " axes");
  tensor.storage = allocateZeroed(tensor.bytes());
  return tensor;
}

Tensor Tensor::scalar(DType type, uint64_t bits) {
  Tensor tensor = zeros(type, {});
  storeElement(viewOf(tensor), 0, bits);
  return tensor;
}

Tensor Tensor::borrow(DType type, Shape shape, void *data, bool readOnly) {
  return {
      type, std::move(shape), {std::shared_ptr<void>(), static_cast<std::byte *>(data)}, readOnly};
}

uint64_t Tensor::bytes() const {
  int64_t size = byteWidth(type);
  for (int64_t extent : shape)
    if (extent < 0 || __builtin_mul_overflow(size, extent, &size))
      throw InputError("an array of " + describeType(type, shape) + " is too large");
  return size;
}

uint64_t Tensor::bitsAt(int64_t index) const { return loadElement(viewOf(*this), index); }

Tensor Tensor::clone() const {
  Tensor copy = zeros(type, shape);
  std::copy_n(data(), bytes(), copy.data());
  return copy;
}

Tensor copyOf(const View &view) {
  if (!view.isView())
    return Tensor::scalar(view.type, view.value);
  Tensor tensor = Tensor::zeros(view.type, {view.sizes.begin(), view.sizes.begin() + view.rank});
  functional::copyElements(view, viewOf(tensor));
  return tensor;
}

} // namespace foothill
