// Ops that move elements and compute nothing.

#include "compiler/Conversion/TorchToHFusion/Call.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;
using namespace foothill::aten;

/// Fills in the one extent that may be -1, so that all multiply to `count`.
static Sizes inferExtent(Call &call, Sizes sizes, OpFoldResult count) {
  auto *open = llvm::find_if(sizes, [](OpFoldResult size) { return isConstantIntValue(size, -1); });
  if (open != sizes.end()) {
    *open = call.getIndexAttr(1);
    *open = call.compute<arith::DivSIOp>(count, call.product(sizes));
  }
  if (llvm::any_of(sizes,
                   [](OpFoldResult size) { return getConstantIntValue(size).value_or(0) < 0; }))
    call.refuse("has a negative extent");
  return sizes;
}

/// A position that may count from the end.
static OpFoldResult fromStart(Call &call, OpFoldResult position, OpFoldResult size) {
  Value isNegative = call.createOrFold<arith::CmpIOp>(
      arith::CmpIPredicate::slt, call.index(position), call.index(call.getIndexAttr(0)));
  return getAsOpFoldResult(call.createOrFold<arith::SelectOp>(
      isNegative, call.index(call.compute<arith::AddIOp>(position, size)), call.index(position)));
}

static Tensor sliceAxis(Call &call, int64_t axis, OpFoldResult first, OpFoldResult count,
                        OpFoldResult step) {
  Tensor x = call[0];
  Sizes offsets(x.rank(), call.getIndexAttr(0));
  Sizes steps(x.rank(), call.getIndexAttr(1));
  Sizes sizes = call.sizes(x);
  offsets[axis] = first;
  sizes[axis] = count;
  steps[axis] = step;
  return {call.create<tensor::ExtractSliceOp>(x.value, offsets, sizes, steps), x.dtype};
}

static Tensor slice(Call &call) {
  int64_t axis = call.axis(1, call[0].rank());
  if (*call.constant(4) <= 0)
    call.refuse("needs a positive step");
  if (call.hasRefused())
    return {};
  OpFoldResult zero = call.getIndexAttr(0);
  OpFoldResult size = call.sizes(call[0])[axis];
  auto bound = [&](unsigned position, OpFoldResult least, OpFoldResult otherwise) {
    if (!call[position] || call.constant(position) == std::numeric_limits<int64_t>::max())
      return call[position] ? size : otherwise;
    OpFoldResult given = fromStart(call, call.extent(call[position]), size);
    return isConstantIntValue(given, 0)
               ? least
               : call.compute<arith::MinSIOp>(call.compute<arith::MaxSIOp>(given, least), size);
  };
  OpFoldResult first = bound(2, zero, zero);
  OpFoldResult step = call.extent(call[4]);
  OpFoldResult span = call.compute<arith::SubIOp>(bound(3, first, size), first);
  return sliceAxis(call, axis, first, call.compute<arith::CeilDivUIOp>(span, step), step);
}

static Tensor pick(Call &call) {
  int64_t axis = call.axis(1, call[0].rank());
  if (call.hasRefused())
    return {};
  OpFoldResult size = call.sizes(call[0])[axis];
  OpFoldResult position = fromStart(call, call.extent(call[2]), size);
  std::optional<int64_t> known = getConstantIntValue(position);
  if (known && (*known < 0 || *known >= getConstantIntValue(size).value_or(*known + 1)))
    return call.refuse("selects a position outside its axis");
  OpFoldResult one = call.getIndexAttr(1);
  return call.squeeze(sliceAxis(call, axis, position, one, one), axis);
}

static Tensor concatenate(Call &call, bool addsAxis) {
  SmallVector<Tensor> parts = call.list(0);
  // PyTorch lets an empty vector join anything.
  auto isPlaceholder = [](const Tensor &part) { return part.shape() == ArrayRef<int64_t>{0}; };
  if (!addsAxis && !llvm::all_of(parts, isPlaceholder))
    llvm::erase_if(parts, isPlaceholder);
  int64_t axis = call.axis(1, parts[0].rank() + addsAxis);
  if (llvm::any_of(parts, [&](const Tensor &part) { return part.rank() != parts[0].rank(); }))
    call.refuse("joins tensors of different ranks");
  if (call.hasRefused())
    return {};
  SmallVector<Value> values;
  Sizes common;
  for (const Tensor &given : parts) {
    Tensor part = call.cast(addsAxis ? call.unsqueeze(given, axis) : given, call.dtype());
    values.push_back(part.value);
    Sizes sizes = call.sizesWithout(part, axis);
    if (common.empty())
      common = sizes;
    for (auto [a, b] : llvm::zip(common, sizes))
      call.requireEqual(a, b);
  }
  if (call.hasRefused())
    return {};
  return {call.create<tensor::ConcatOp>(axis, values), call.dtype()};
}

/// `table` with its positions on `axis` taken from `indices`, whose axes replace that one.
static Tensor lookUp(Call &call, const Tensor &table, int64_t axis, const Tensor &indices) {
  if (indices.isFloat() || table.rank() == 0)
    return call.refuse("needs a table with axes, and integer indices");
  Sizes picked = call.sizes(indices);
  Sizes sizes = call.sizes(table);
  sizes[axis] = call.product(picked);
  Axes others = llvm::to_vector(llvm::seq(table.rank()));
  others.erase(others.begin() + axis);
  Tensor spread =
      call.broadcast(call.unsqueeze(call.reshape(indices, {sizes[axis]}), others), sizes);
  Value init = call.empty(sizes, table.dtype);
  Value rows = call.create<hfusion::GatherOp>(init.getType(), table.value, spread.value, init, axis)
                   .getResult()[0];
  if (picked.size() == 1)
    return {rows, table.dtype};
  sizes.insert(sizes.erase(sizes.begin() + axis), picked.begin(), picked.end());
  return call.reshape({rows, table.dtype}, sizes);
}

static void addReshapes(Rules &rules) {
  rules.add("view reshape _unsafe_view", "TL", [](Call &call) {
    return call.reshape(call[0],
                        inferExtent(call, call.extents(1), call.product(call.sizes(call[0]))));
  });
  rules.add("flatten.using_ints", "TDD", [](Call &call) {
    Tensor x = call[0];
    if (x.rank() == 0)
      return call.unsqueeze(x, {0});
    int64_t first = call.axis(1, x.rank());
    int64_t last = call.axis(2, x.rank());
    if (last <= first)
      return last == first ? x : call.refuse("ends before it starts");
    SmallVector<ReassociationIndices> groups;
    for (int64_t axis = 0; axis < x.rank(); ++axis)
      (axis > first && axis <= last ? groups.back() : groups.emplace_back()).push_back(axis);
    return Tensor{call.create<tensor::CollapseShapeOp>(x.value, groups), x.dtype};
  });
  rules.add("unflatten.int", "TDL", [](Call &call) {
    Sizes sizes = call.sizes(call[0]);
    int64_t axis = call.axis(1, call[0].rank());
    if (call.hasRefused())
      return Tensor();
    Sizes parts = inferExtent(call, call.extents(2), sizes[axis]);
    sizes.insert(sizes.erase(sizes.begin() + axis), parts.begin(), parts.end());
    return call.reshape(call[0], sizes);
  });
  auto squeeze = [](Call &call) {
    Axes axes = call.axes(1);
    llvm::erase_if(axes, [&](int64_t axis) { return call[0].shape()[axis] != 1; });
    return call.squeeze(call[0], axes);
  };
  rules.add("squeeze", "T", squeeze);
  rules.add("squeeze.dim", "TD", squeeze);
  rules.add("squeeze.dims", "TA", squeeze);
  rules.add("unsqueeze", "TK",
            [](Call &call) { return call.unsqueeze(call[0], call.axis(1, call[0].rank() + 1)); });
}

static Tensor swapAxes(Call &call, int64_t a, int64_t b) {
  Axes order = call.allAxes();
  if (order.size() > 1)
    std::swap(order[call.wrapAxis(a, call[0].rank())], order[call.wrapAxis(b, call[0].rank())]);
  return call.permute(call[0], order);
}

static Tensor broadcastTo(Call &call) {
  Sizes sizes = call.extents(1);
  Sizes own = call.sizes(call[0]);
  for (auto [wanted, size] : llvm::zip(llvm::reverse(sizes), llvm::reverse(own)))
    if (isConstantIntValue(wanted, -1))
      wanted = size;
  if (llvm::any_of(sizes,
                   [](OpFoldResult size) { return getConstantIntValue(size).value_or(0) < 0; }))
    return call.refuse("has a negative extent");
  return call.broadcast(call[0], sizes);
}

void foothill::aten::addLayoutRules(Rules &rules) {
  addReshapes(rules);
  rules.add("permute", "TA", [](Call &call) {
    Axes order;
    for (OpFoldResult axis : call.extents(1))
      order.push_back(call.wrapAxis(*getConstantIntValue(axis), call[0].rank()));
    return std::ssize(order) == call[0].rank() ? call.permute(call[0], order)
                                               : call.refuse("must name every axis");
  });
  rules.add("transpose.int", "TDD",
            [](Call &call) { return swapAxes(call, *call.constant(1), *call.constant(2)); });
  rules.add("t", "T", [](Call &call) { return swapAxes(call, 0, -1); });
  rules.add("broadcast_to", "TL", broadcastTo);
  rules.add("expand", "TL.", broadcastTo);
  rules.add("expand_as", "TT",
            [](Call &call) { return call.broadcast(call[0], call.sizes(call[1])); });
  rules.add("slice.Tensor", "TDiiK", slice);
  rules.add("select.int", "TDI", pick);
  rules.add("cat", "VK", [](Call &call) { return concatenate(call, false); });
  rules.add("stack", "VK", [](Call &call) { return concatenate(call, true); });
  rules.add("flip", "TA", [](Call &call) {
    Tensor x = call[0];
    for (int64_t axis : call.list(1).empty() ? Axes() : call.axes(1))
      x.value = call.create<hfusion::FlipOp>(x.value.getType(), x.value, axis);
    return x;
  });
  rules.add("embedding", "TT...", [](Call &call) { return lookUp(call, call[0], 0, call[1]); });
  rules.add("index_select", "TDT", [](Call &call) {
    Tensor indices = call[2].rank() == 0 ? call.unsqueeze(call[2], {0}) : call[2];
    return lookUp(call, call[0], call.axis(1, call[0].rank()), indices);
  });
}
