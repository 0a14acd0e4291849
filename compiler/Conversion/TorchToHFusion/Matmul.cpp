#include "compiler/Conversion/TorchToHFusion/Call.h"

#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace foothill::aten;

/// The product of two matrices, or of two equal batches, in the type that it is summed in.
template <typename Op>
static Tensor contract(Call &call, const Tensor &a, const Tensor &b) {
  bool transposesB = std::is_same_v<Op, linalg::MatmulTransposeBOp>;
  Sizes sizes = call.sizes(a);
  Sizes right = call.sizes(b);
  call.requireEqual(sizes.back(), right.end()[transposesB ? -1 : -2]);
  sizes.back() = right.end()[transposesB ? -2 : -1];
  Type sum = a.isFloat() || a.dtype.getIntOrFloatBitWidth() >= 32 ? workingType(a.dtype)
                                                                  : call.getIntegerType(32, true);
  Value zeros = call.broadcast(call.number(0, sum), sizes).value;
  return {call.create<Op>(ValueRange{a.value, b.value}, zeros).getResult(0), sum};
}

/// Applies one matrix to all the rows of `a`, however many axes they are spread over.
template <typename Op>
static Tensor contractRows(Call &call, const Tensor &a, const Tensor &matrix) {
  if (a.rank() == 2)
    return contract<Op>(call, a, matrix);
  Sizes sizes = call.sizes(a);
  Tensor rows = call.reshape(a, {call.product(ArrayRef(sizes).drop_back()), sizes.back()});
  Tensor product = contract<Op>(call, rows, matrix);
  sizes.back() = call.sizes(product).back();
  return call.reshape(product, sizes);
}

static bool canMultiply(Call &call, const Tensor &a, const Tensor &b) {
  if (a.rank() == 0 || b.rank() == 0 || a.dtype != b.dtype || a.dtype.isInteger(1))
    call.refuse("needs factors with axes, of one numeric type");
  return !call.hasRefused();
}

Tensor foothill::aten::matmul(Call &call, const Tensor &a, const Tensor &b) {
  if (!canMultiply(call, a, b))
    return {};
  if (b.rank() == 1) {
    Tensor column = matmul(call, a, call.unsqueeze(b, {1}));
    return call.hasRefused() ? Tensor() : call.squeeze(column, column.rank() - 1);
  }
  if (b.rank() == 2)
    return contractRows<linalg::MatmulOp>(call, a, b);
  if (a.rank() == 1) {
    Tensor row = matmul(call, call.unsqueeze(a, {0}), b);
    return call.hasRefused() ? Tensor() : call.squeeze(row, row.rank() - 2);
  }

  auto batchOf = [&](const Tensor &x) {
    return call.sizesWithout(x, {x.rank() - 2, x.rank() - 1});
  };
  Sizes batch = call.commonSizes({batchOf(a), batchOf(b)});
  auto withBatch = [&](Sizes leading, const Tensor &x) {
    Sizes own = call.sizes(x);
    leading.append(own.end() - 2, own.end());
    return leading;
  };
  auto flattened = [&](const Tensor &x) {
    Tensor whole = call.broadcast(x, withBatch(batch, x));
    return batch.size() == 1 ? whole : call.reshape(whole, withBatch({call.product(batch)}, x));
  };
  Tensor left = flattened(a);
  Tensor right = flattened(b);
  if (call.hasRefused())
    return {};
  Tensor product = contract<linalg::BatchMatmulOp>(call, left, right);
  return batch.size() == 1 ? product : call.reshape(product, withBatch(batch, product));
}

void foothill::aten::addMatmulRules(Rules &rules) {
  rules.add("matmul mm bmm mv dot", "TT",
            [](Call &call) { return matmul(call, call[0], call[1]); });
  rules.add("addmm baddbmm", "TTTNN", [](Call &call) {
    Tensor product = matmul(call, call[1], call[2]);
    if (call.hasRefused())
      return Tensor();
    auto scaled = [&](const Tensor &x, unsigned factor) {
      Tensor wide = call.cast(x, product.dtype);
      return call.constant(factor) == 1 ? wide
                                        : call.mul(wide, call.cast(call[factor], wide.dtype));
    };
    // With a beta of 0, even NaNs in the addend are ignored.
    bool ignoresAddend = call.constant(3) == 0 || matchPattern(call[3].value, m_AnyZeroFloat());
    return ignoresAddend ? scaled(product, 4) : call.add(scaled(product, 4), scaled(call[0], 3));
  });
  rules.add("linear", "TTt", [](Call &call) {
    if (!canMultiply(call, call[0], call[1]) || call[1].rank() != 2)
      return call.refuse("needs a matrix of weights");
    Tensor product = contractRows<linalg::MatmulTransposeBOp>(call, call[0], call[1]);
    return call[2] ? call.add(product, call.cast(call[2], product.dtype)) : product;
  });
}
