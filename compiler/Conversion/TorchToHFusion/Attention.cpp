// Scaled dot-product attention. The scores stay in f32 from the first product to the second.

#include "compiler/Conversion/TorchToHFusion/Call.h"

#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace foothill::aten;
using hfusion::CompareFn;

namespace {
/// Where an overload has its operands, after the query, the key and the value.
struct Positions {
  unsigned mask;
  unsigned dropout;
  unsigned causal;
  unsigned scale;
};

struct Softmax {
  Tensor weights;
  Tensor top;
  Tensor total;
};
} // namespace

static Tensor minusInfinity(Call &call, Type dtype) {
  return call.number(-std::numeric_limits<double>::infinity(), dtype);
}

/// If rows may be masked as a whole, such a row gives zeros.
static Softmax softmaxOf(Call &call, const Tensor &x, ArrayRef<int64_t> axes, bool mayBeEmpty) {
  Tensor top = call.reduce(Fold::Max, x, axes, true);
  if (mayBeEmpty)
    top = call.select(call.compare(CompareFn::veq, top, minusInfinity(call, x.dtype)),
                      call.number(0, x.dtype), top);
  Tensor powers = call.apply(linalg::UnaryFn::exp, call.sub(x, top));
  Tensor total = call.reduce(Fold::Sum, powers, axes, true);
  if (mayBeEmpty)
    total = call.select(call.compare(CompareFn::veq, total, call.number(0, x.dtype)),
                        call.number(1, x.dtype), total);
  return {call.div(powers, total), top, total};
}

/// Gives each head of a group of queries the key or the value that they share.
static Tensor withHeadsOf(Call &call, const Tensor &query, const Tensor &x) {
  if (query.rank() < 3 || x.rank() != query.rank())
    return x;
  int64_t axis = x.rank() - 3;
  int64_t wanted = query.shape()[axis];
  int64_t heads = x.shape()[axis];
  if (heads == 0 || heads == 1 || wanted == 1 || (wanted == heads && !ShapedType::isDynamic(heads)))
    return x;
  Sizes sizes = call.sizes(x);
  Sizes grouped = sizes;
  sizes[axis] = call.sizes(query)[axis];
  grouped.insert(grouped.begin() + axis + 1,
                 call.compute<arith::DivUIOp>(sizes[axis], grouped[axis]));
  return call.reshape(call.broadcast(call.unsqueeze(x, {axis + 1}), grouped), sizes);
}

static Tensor positionsUpTo(Call &call, OpFoldResult count) {
  Type dtype = call.getIntegerType(32, true);
  Value init = call.empty({count}, dtype);
  auto range = call.create<hfusion::ArangeOp>(init.getType(), call.index(call.getIndexAttr(0)),
                                              call.index(call.getIndexAttr(1)), init);
  return {range.getResultTensor(), dtype};
}

static Tensor defaultScale(Call &call, const Tensor &query, Type dtype) {
  OpFoldResult depth = call.sizes(query).back();
  if (std::optional<int64_t> known = getConstantIntValue(depth))
    return call.number(1 / std::sqrt(static_cast<double>(*known)), dtype);
  return call.apply(hfusion::UnaryFn::rsqrt,
                    call.broadcast(call.cast(call.number(depth), dtype), {}));
}

static Tensor attention(Call &call, Positions at) {
  Tensor query = call[0];
  if (!query.isFloat() || query.rank() < 2 || call[1].rank() < 2 || call[2].rank() < 2)
    return call.refuse("needs matrices of floats");
  if (call.constant(at.dropout) != 0 && !matchPattern(call[at.dropout].value, m_AnyZeroFloat()))
    return call.refuse("is only supported without dropout");
  Tensor key = withHeadsOf(call, query, call[1]);
  Tensor value = withHeadsOf(call, query, call[2]);
  Axes order = llvm::to_vector(llvm::seq(key.rank()));
  std::swap(order.end()[-1], order.end()[-2]);
  Tensor scores = matmul(call, query, call.permute(key, order));
  if (call.hasRefused())
    return {};
  scores = call.mul(scores, call[at.scale] ? call.cast(call[at.scale], scores.dtype)
                                           : defaultScale(call, query, scores.dtype));

  auto keepWhere = [&](const Tensor &visible) {
    return call.select(visible, scores, minusInfinity(call, scores.dtype));
  };
  if (call.flag(at.causal)) {
    Tensor rows = call.unsqueeze(positionsUpTo(call, call.sizes(query).end()[-2]), {1});
    Tensor columns = positionsUpTo(call, call.sizes(key).end()[-2]);
    scores = keepWhere(call.compare(CompareFn::vge, rows, columns));
  }
  Tensor mask = call[at.mask];
  if (mask)
    scores = mask.isFloat() ? call.add(scores, call.cast(mask, scores.dtype))
                            : keepWhere(call.cast(mask, call.getI1Type()));
  if (call.hasRefused())
    return {};

  int64_t last = scores.rank() - 1;
  Softmax softmax = softmaxOf(call, scores, {last}, bool(mask));
  if (call.operation()->getNumResults() == 2)
    call.setResult(
        1, call.squeeze(call.add(softmax.top, call.apply(linalg::UnaryFn::log, softmax.total)),
                        {last}));
  return matmul(call, call.cast(softmax.weights, query.dtype), value);
}

void foothill::aten::addAttentionRules(Rules &rules) {
  rules.add("scaled_dot_product_attention", "TTTtNBnB", [](Call &call) {
    return attention(call, {.mask = 3, .dropout = 4, .causal = 5, .scale = 6});
  });
  rules.add(
      "_scaled_dot_product_flash_attention_for_cpu", "TTTNBtn",
      [](Call &call) {
        return attention(call, {.mask = 5, .dropout = 3, .causal = 4, .scale = 6});
      },
      2);
  rules.add("_safe_softmax", "TD.", [](Call &call) {
    if (!isa<FloatType>(call.dtype()))
      return call.refuse("must give floats");
    Tensor x = call.cast(call.cast(call[0], call.dtype()), workingType(call.dtype()));
    return softmaxOf(call, x, call.axes(1), true).weights;
  });
}
