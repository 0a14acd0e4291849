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

Temporary unpackOperand(const View &fractal, int64_t rows, int64_t columns, bool isTransposed,
                        DType type) {
  if (!isTransposed)
    return unpackFractal(fractal, rows, columns, type);
  Temporary matrix = unpackFractal(fractal, columns, rows, type);
  matrix.view = transposed(matrix.view);
  return matrix;
}

void roundToHf32(const Temporary &floats) {
  constexpr unsigned cut = 23 - hf32FractionBits;
  for (float &value : std::span(floats.data<float>(), floats.view.elementCount()))
    value = std::isnan(value) ? value : asFloat(shiftRounding(asBits(value), cut) << cut);
}

/// The floats of a matrix in row-major order. They are copied only if they do not lie so.
const float *inRows(const View &matrix, Temporary &copy) {
  if (matrix.strides[1] == 1 && matrix.strides[0] == matrix.sizes[1])
    return reinterpret_cast<const float *>(matrix.data) + matrix.offset;
  copy = materialize(matrix, DType::F32);
  return copy.data<float>();
}

void accumulateFloats(const View &a, const View &b, const Temporary &c, const Modes &modes) {
  Temporary left, right;
  multiply({inRows(a, left), inRows(modes.transposeB ? transposed(b) : b, right), c.data<float>(),
            a.sizes[0], a.sizes[1], b.sizes[1], modes.transposeB});
}

void accumulateBytes(const View &a, const View &b, const Temporary &c, const Modes &modes) {
  Temporary partial(DType::F32, c.view);
  const float *from = partial.data<float>();
  auto *to = c.data<int32_t>();
  for (int64_t start = 0; start < a.sizes[1]; start += exactByteProducts) {
    int64_t depth = std::min(exactByteProducts, a.sizes[1] - start);
    fillElements(0, partial.view);
    accumulateFloats(sliced(a, 1, start, depth), sliced(b, 0, start, depth), partial, modes);
    for (int64_t i = 0, count = c.view.elementCount(); i < count; ++i)
      to[i] += static_cast<int32_t>(from[i]);
  }
}

/// For the types that no cube unit has yet: one outer product after another.
void accumulateAny(const View &a, const View &b, const Temporary &c) {
  Temporary product(c.view.type, c.view);
  for (int64_t i = 0; i < a.sizes[1]; ++i) {
    applyFunction(Function::Mul, sliced(a, 1, i, 1), sliced(b, 0, i, 1), product.view);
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
  auto isByte = [](const View &view) { return view.type == DType::I8 || view.type == DType::U8; };
  bool areBytes = bitsOf(output.type) == DType::U32 && isByte(inputs[A]) && isByte(inputs[B]);
  DType type = areBytes ? DType::F32 : output.type;
  Temporary a = unpackOperand(inputs[A], m, k, modes.transposeA, type);
  Temporary b = unpackOperand(inputs[B], k, n, modes.transposeB, type);
  for (auto [input, factor] : {std::pair{A, &a}, {B, &b}})
    if (modes.hf32 && inputs[input].type == DType::F32 && type == DType::F32)
      roundToHf32(*factor);
  bool starts = inputs[Init].value != 0;
  Temporary c = starts ? matrixFor(output, m, n, output.type) : unpackFractal(output, m, n);
  if (starts && inputs.size() > Bias)
    assignElements(biasRow(inputs[Bias], n), c.view);
  else if (starts)
    fillElements(0, c.view);

  if (output.type == DType::F32)
    accumulateFloats(a.view, b.view, c, modes);
  else if (areBytes)
    accumulateBytes(a.view, b.view, c, modes);
  else
    accumulateAny(a.view, b.view, c);
  copyToFractal(c.view, output);
}

} // namespace foothill::functional
