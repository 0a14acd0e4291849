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

View transposed(View matrix) {
  std::swap(matrix.sizes[0], matrix.sizes[1]);
  std::swap(matrix.strides[0], matrix.strides[1]);
  return matrix;
}

bool liesInPanels(const View &fractal) {
  return fractal.sizes[3] == panelWidth && fractal.strides[3] == 1 &&
         fractal.strides[2] == panelWidth &&
         (fractal.sizes[1] == 1 || fractal.strides[1] == fractal.sizes[2] * panelWidth);
}

Panels panelsOf(const View &fractal) {
  return {reinterpret_cast<float *>(fractal.data) + fractal.offset, fractal.strides[0]};
}

/// A fractal form with one tile to a panel.
Temporary roomForPanels(DType type, int64_t rows, int64_t columns) {
  return {type, std::array{(columns + panelWidth - 1) / panelWidth, int64_t{1}, rows, panelWidth}};
}

Temporary packPanels(const View &matrix) {
  Temporary panels = roomForPanels(matrix.type, matrix.sizes[0], matrix.sizes[1]);
  copyToFractal(matrix, panels.view);
  clearFractalMargin(panels.view, matrix.sizes[0], matrix.sizes[1]);
  return panels;
}

/// A factor as a matrix, of so many rows and columns once it is no longer transposed.
Temporary unpackFactor(const View &fractal, int64_t rows, int64_t columns, bool isTransposed) {
  if (!isTransposed)
    return unpackFractal(fractal, rows, columns);
  Temporary matrix = unpackFractal(fractal, columns, rows);
  matrix.view = transposed(matrix.view);
  return matrix;
}

/// The same as panels of f32.
Temporary widenFactor(View fractal, int64_t rows, int64_t columns, bool isTransposed, bool hf32) {
  Temporary repacked;
  if (isTransposed || !liesInPanels(fractal)) {
    repacked = packPanels(unpackFactor(fractal, rows, columns, isTransposed).view);
    fractal = repacked.view;
  }
  requireCorner(fractal, rows, columns);
  Temporary panels = roomForPanels(DType::F32, rows, columns);
  fractal.sizes = panels.view.sizes;
  assignElements(fractal, panels.view);
  if (hf32 && fractal.type == DType::F32) {
    constexpr unsigned cut = 23 - hf32FractionBits;
    for (float &value : std::span(panels.data<float>(), panels.view.elementCount()))
      value = std::isnan(value) ? value : asFloat(shiftRounding(asBits(value), cut) << cut);
  }
  return panels;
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

class Product {
public:
  explicit Product(const Issued &issued)
      : modes(issued.modes()), inputs(issued.inputs), output(issued.outputs[0]), m(inputs[M].value),
        k(inputs[K].value), n(inputs[N].value) {}

  void run() const {
    if (m == 0 || k == 0 || n == 0)
      return;
    requireCorner(output, m, n);
    auto isByte = [](const View &view) { return view.type == DType::I8 || view.type == DType::U8; };
    if (output.type == DType::F32 ||
        (bitsOf(output.type) == DType::U32 && isByte(inputs[A]) && isByte(inputs[B])))
      inFloats();
    else
      inAnyType();
  }

private:
  bool starts() const { return inputs[Init].value != 0; }
  bool addsBias() const { return starts() && inputs.size() > Bias; }

  /// What the products are added to, as a matrix.
  Temporary initialSums() const {
    if (!starts())
      return unpackFractal(output, m, n);
    Temporary sums(output.type, std::array{m, n});
    if (addsBias())
      assignElements(biasRow(inputs[Bias], n), sums.view);
    else
      fillElements(0, sums.view);
    return sums;
  }

  void inFloats() const {
    const Temporary a = widenFactor(inputs[A], m, k, modes.transposeA, modes.hf32);
    const Temporary b = widenFactor(inputs[B], k, n, modes.transposeB, modes.hf32);
    Gemm gemm{panelsOf(a.view), panelsOf(b.view), panelsOf(output), m, k, n};
    gemm.ofBytes = output.type != DType::F32;
    if (liesInPanels(output)) {
      if (addsBias())
        copyToFractal(initialSums().view, output);
      gemm.clearsC = starts() && !addsBias();
      return multiply(gemm);
    }
    const Temporary c = packPanels(initialSums().view);
    gemm.c = panelsOf(c.view);
    multiply(gemm);
    copyToFractal(unpackFractal(c.view, m, n).view, output);
  }

  /// For the types that no cube unit has yet: one outer product after another.
  void inAnyType() const {
    const Temporary a =
        materialize(unpackFactor(inputs[A], m, k, modes.transposeA).view, output.type);
    const Temporary b =
        materialize(unpackFactor(inputs[B], k, n, modes.transposeB).view, output.type);
    const Temporary c = initialSums();
    const Temporary product(output.type, c.view);
    for (int64_t i = 0; i < k; ++i) {
      applyFunction(Function::Mul, sliced(a.view, 1, i, 1), sliced(b.view, 0, i, 1), product.view);
      applyFunction(Function::Add, c.view, product.view, c.view);
    }
    copyToFractal(c.view, output);
  }

  const Modes &modes;
  std::span<const View> inputs;
  const View &output;
  int64_t m, k, n;
};

} // namespace

void mmad(const Issued &issued) { Product(issued).run(); }

} // namespace foothill::functional
