#include "simulator/functional/Elementwise.h"
#include "simulator/functional/FloatMath.h"
#include "simulator/functional/Fractal.h"
#include "simulator/functional/Gemm.h"
#include "simulator/functional/Kernels.h"
#include "simulator/functional/Operations.h"

#include <algorithm>

namespace foothill::functional {
namespace {

enum Input : uint8_t { A, B, Init, M, K, N, Bias };

/// An estimate: the vendor's compiler does not give the format.
constexpr unsigned hf32FractionBits = 11;
/// So many products of bytes sum exactly in f32.
constexpr int64_t exactByteProducts = 256;

View transposed(View matrix) {
  std::swap(matrix.sizes[0], matrix.sizes[1]);
  std::swap(matrix.strides[0], matrix.strides[1]);
  return matrix;
}

Temporary unpackOperand(const View &fractal, int64_t rows, int64_t columns, bool isTransposed) {
  if (!isTransposed)
    return unpackFractal(fractal, rows, columns);
  Temporary matrix = unpackFractal(fractal, columns, rows);
  matrix.view = transposed(matrix.view);
  return matrix;
}

Temporary toFloats(const View &matrix, bool hf32) {
  Temporary floats = materialize(matrix, DType::F32);
  if (hf32 && matrix.type == DType::F32) {
    constexpr unsigned cut = 23 - hf32FractionBits;
    for (float &value : std::span(floats.data<float>(), matrix.elementCount()))
      value = std::isnan(value) ? value : asFloat(shiftRounding(asBits(value), cut) << cut);
  }
  return floats;
}

void accumulateFloats(const View &a, const View &b, const Temporary &c, const Modes &modes) {
  Temporary left = toFloats(a, modes.hf32);
  Temporary right = toFloats(modes.transposeB ? transposed(b) : b, modes.hf32);
  multiply({left.data<float>(), right.data<float>(), c.data<float>(), a.sizes[0], a.sizes[1],
            b.sizes[1], modes.transposeB});
}

void accumulateBytes(const View &a, const View &b, const Temporary &c, const Modes &modes) {
  Temporary partial(DType::F32, c.view);
  for (int64_t start = 0; start < a.sizes[1]; start += exactByteProducts) {
    int64_t depth = std::min(exactByteProducts, a.sizes[1] - start);
    fillElements(0, partial.view);
    accumulateFloats(sliced(a, 1, start, depth), sliced(b, 0, start, depth), partial, modes);
    for (int64_t i = 0, count = c.view.elementCount(); i < count; ++i)
      c.data<int32_t>()[i] += static_cast<int32_t>(partial.data<float>()[i]);
  }
}

/// For the types that no cube unit has yet: one outer product after another.
void accumulateAny(const View &a, const View &b, const Temporary &c) {
  Temporary left = materialize(a, c.view.type);
  Temporary right = materialize(b, c.view.type);
  Temporary product(c.view.type, c.view);
  for (int64_t i = 0; i < a.sizes[1]; ++i) {
    applyFunction(Function::Mul, sliced(left.view, 1, i, 1), sliced(right.view, 0, i, 1),
                  product.view);
    applyFunction(Function::Add, c.view, product.view, c.view);
  }
}

/// The first `length` elements of a bias, whose axes before the last have extent 1, as one row.
View biasRow(View bias, int64_t length) {
  if (bias.rank == 0)
    return bias;
  require(bias.elementCount() > 0);
  View row = sliced(bias, bias.rank - 1, 0, length);
  row.rank = 2;
  row.sizes = {1, length};
  row.strides = {0, bias.strides[bias.rank - 1]};
  return row;
}

} // namespace

void mmad(const Issued &issued) {
  const Modes &modes = issued.modes();
  std::span<const View> inputs = issued.inputs;
  auto m = static_cast<int64_t>(inputs[M].value);
  auto k = static_cast<int64_t>(inputs[K].value);
  auto n = static_cast<int64_t>(inputs[N].value);
  if (m == 0 || k == 0 || n == 0)
    return;
  const View &output = issued.outputs[0];
  Temporary a = unpackOperand(inputs[A], m, k, modes.transposeA);
  Temporary b = unpackOperand(inputs[B], k, n, modes.transposeB);
  Temporary c = unpackFractal(output, m, n);
  if (inputs[Init].value && inputs.size() > Bias)
    assignElements(biasRow(inputs[Bias], n), c.view);
  else if (inputs[Init].value)
    fillElements(0, c.view);

  auto isByte = [](const View &view) { return view.type == DType::I8 || view.type == DType::U8; };
  if (output.type == DType::F32)
    accumulateFloats(a.view, b.view, c, modes);
  else if (bitsOf(output.type) == DType::U32 && isByte(a.view) && isByte(b.view))
    accumulateBytes(a.view, b.view, c, modes);
  else
    accumulateAny(a.view, b.view, c);
  copyToFractal(c.view, output);
}

} // namespace foothill::functional
