#include "compiler/Conversion/TorchToHFusion/TensorBuilder.h"

#include "compiler/Support/IR.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace foothill::aten;

ArrayRef<int64_t> Tensor::shape() const {
  return isNumber() ? ArrayRef<int64_t>() : llvm::cast<TensorType>(value.getType()).getShape();
}

Type foothill::aten::workingType(Type dtype) {
  bool isNarrow = isa<FloatType>(dtype) && dtype.getIntOrFloatBitWidth() < 32;
  return isNarrow ? Float32Type::get(dtype.getContext()) : dtype;
}

Type foothill::aten::promotedType(const Tensor &a, const Tensor &b) {
  auto category = [](const Tensor &x) { return x.isFloat() ? 2 : x.dtype.isInteger(1) ? 0 : 1; };
  // Within a category a tensor with axes outranks one without, which outranks a number.
  auto standing = [&](const Tensor &x) {
    return std::pair(category(x), x.isNumber() ? 0 : x.rank() == 0 ? 1 : 2);
  };
  MLIRContext *context = a.dtype.getContext();
  if (standing(a) != standing(b)) {
    const Tensor &winner = standing(a) > standing(b) ? a : b;
    return winner.isNumber() && winner.isFloat() ? Float32Type::get(context) : winner.dtype;
  }
  if (a.dtype == b.dtype)
    return a.dtype;
  unsigned widthA = a.dtype.getIntOrFloatBitWidth();
  unsigned widthB = b.dtype.getIntOrFloatBitWidth();
  if (widthA != widthB)
    return widthA > widthB ? a.dtype : b.dtype;
  return a.isFloat() ? Type(Float32Type::get(context))
                     : IntegerType::get(context, std::min(2 * widthA, 64U), IntegerType::Signed);
}

Tensor TensorBuilder::refuse(const Twine &reason) {
  if (!std::exchange(refused, true))
    emitError() << "'" << op->getName() << "' " << reason;
  return {};
}

void TensorBuilder::requireEqual(OpFoldResult a, OpFoldResult b) {
  std::optional<int64_t> left = getConstantIntValue(a);
  std::optional<int64_t> right = getConstantIntValue(b);
  if (left && right && left != right)
    refuse("has extents " + Twine(*left) + " and " + Twine(*right) + " that should be equal");
  else if ((!left || !right) && a != b)
    create<cf::AssertOp>(create<arith::CmpIOp>(arith::CmpIPredicate::eq, index(a), index(b)),
                         "the extents of the operands of " + op->getName().getStringRef().str() +
                             " do not agree");
}

Sizes TensorBuilder::sizes(const Tensor &x) {
  if (x.isNumber())
    return {};
  // Extents that are known to be equal should be one value, so look for where they were given.
  Value source = x.value;
  while (auto maker = source.getDefiningOp<DestinationStyleOpInterface>())
    source = maker.getTiedOpOperand(llvm::cast<OpResult>(source))->get();
  if (auto init = source.getDefiningOp<tensor::EmptyOp>())
    return init.getMixedSizes();
  if (auto expanded = source.getDefiningOp<tensor::ExpandShapeOp>())
    return getMixedValues(expanded.getStaticOutputShape(), expanded.getOutputShape(), *this);
  return tensor::getMixedSizes(*this, getLoc(), source);
}

Value TensorBuilder::index(OpFoldResult size) {
  return getValueOrCreateConstantIndexOp(*this, getLoc(), size);
}

OpFoldResult TensorBuilder::product(ArrayRef<OpFoldResult> sizes) {
  OpFoldResult count = getIndexAttr(1);
  for (OpFoldResult size : sizes)
    count = compute<arith::MulIOp>(count, size);
  return count;
}

Sizes TensorBuilder::commonSizes(ArrayRef<Sizes> all) {
  Sizes common;
  for (const Sizes &sizes : all) {
    if (sizes.size() > common.size())
      common.insert(common.begin(), sizes.size() - common.size(), getIndexAttr(1));
    for (auto [chosen, size] : llvm::zip(llvm::reverse(common), llvm::reverse(sizes)))
      if (isConstantIntValue(chosen, 1) ||
          (isa<Value>(chosen) && getConstantIntValue(size).value_or(1) != 1))
        chosen = size;
  }
  return common;
}

Tensor TensorBuilder::number(double value, Type dtype) {
  TypedAttr constant = isa<FloatType>(dtype)
                           ? TypedAttr(getFloatAttr(dtype, value))
                           : getIntegerAttr(signlessOf(dtype), static_cast<int64_t>(value));
  return {create<arith::ConstantOp>(constant), dtype};
}

Tensor TensorBuilder::number(OpFoldResult size) {
  return {createOrFold<arith::IndexCastOp>(getI64Type(), index(size)), getIntegerType(64, true)};
}

Value TensorBuilder::empty(const Sizes &sizes, Type dtype) {
  return create<tensor::EmptyOp>(sizes, signlessOf(dtype));
}

template <typename Op>
Tensor TensorBuilder::elementwise(ArrayRef<Tensor> inputs, Type dtype,
                                  ArrayRef<NamedAttribute> attributes) {
  Sizes common =
      commonSizes(llvm::map_to_vector(inputs, [&](const Tensor &x) { return sizes(x); }));
  SmallVector<Value> operands;
  for (const Tensor &input : inputs)
    operands.push_back(input.isNumber() ? input.value : broadcast(input, common).value);
  return {create<Op>(operands, ValueRange(empty(common, dtype)), attributes)->getResult(0), dtype};
}

Tensor TensorBuilder::cast(const Tensor &x, Type dtype) {
  using namespace hfusion;
  Type type = signlessOf(dtype);
  if (signlessOf(x.dtype) == type)
    return {x.value, dtype};
  if (x.isNumber()) {
    FloatAttr real;
    if (isa<FloatType>(type) && matchPattern(x.value, m_Constant(&real)))
      return number(real.getValueAsDouble(), dtype);
    Value result;
    if (!type.isInteger(1))
      result = convertScalarToDtype(*this, getLoc(), x.value, type, x.isUnsigned());
    else if (x.isFloat())
      result = create<arith::CmpFOp>(arith::CmpFPredicate::UNE, x.value, number(0, x.dtype).value);
    else
      result = create<arith::CmpIOp>(arith::CmpIPredicate::ne, x.value, number(0, x.dtype).value);
    SmallVector<Value, 1> folded;
    return {succeeded(tryFold(result.getDefiningOp(), folded)) && !folded.empty() ? folded[0]
                                                                                  : result,
            dtype};
  }
  if (type.isInteger(1))
    return compare(CompareFn::vne, x, number(0, x.dtype));
  // Neither of two floats of one width holds the other.
  if (x.isFloat() && isa<FloatType>(type) &&
      x.dtype.getIntOrFloatBitWidth() == type.getIntOrFloatBitWidth())
    return cast(cast(x, getF32Type()), dtype);

  bool narrowsInteger =
      !x.isFloat() && type.getIntOrFloatBitWidth() < x.dtype.getIntOrFloatBitWidth();
  RoundMode rounding = isa<FloatType>(type) ? RoundMode::RINT
                       : narrowsInteger     ? RoundMode::TRUNCWITHOVERFLOW
                       : x.isFloat()        ? RoundMode::TRUNC
                                            : RoundMode::RINT;
  SmallVector<NamedAttribute> modes = {
      getNamedAttr("round_mode", getAttr<RoundModeAttr>(rounding))};
  if (x.isFloat() ? dtype.isUnsignedInteger() : x.isUnsigned())
    modes.push_back(getNamedAttr("cast", getAttr<TypeFnAttr>(TypeFn::cast_unsigned)));
  return elementwise<CastOp>(x, dtype, modes);
}

Tensor TensorBuilder::broadcast(const Tensor &x, const Sizes &target) {
  if (x.isNumber())
    return {create<linalg::FillOp>(x.value, empty(target, x.dtype)).getResult(0), x.dtype};
  int64_t added = std::ssize(target) - x.rank();
  if (added < 0) {
    refuse("broadcasts to fewer axes");
    return x;
  }
  auto repeated = llvm::to_vector(llvm::seq(added));
  Axes dropped;
  Sizes kept;
  for (auto [axis, size] : llvm::enumerate(sizes(x))) {
    OpFoldResult wanted = target[added + axis];
    if (x.shape()[axis] == 1 && !isConstantIntValue(wanted, 1)) {
      dropped.push_back(int64_t(axis));
      repeated.push_back(added + int64_t(axis));
    } else {
      requireEqual(size, wanted);
      kept.push_back(wanted);
    }
  }
  Tensor source = withShape(squeeze(x, dropped), decomposeMixedValues(kept).first);
  if (repeated.empty())
    return source;
  return {create<linalg::BroadcastOp>(source.value, empty(target, x.dtype), repeated)->getResult(0),
          x.dtype};
}

Tensor TensorBuilder::withShape(const Tensor &x, ArrayRef<int64_t> shape) {
  if (x.shape() == shape)
    return x;
  return {create<tensor::CastOp>(RankedTensorType::get(shape, signlessOf(x.dtype)), x.value),
          x.dtype};
}

/// Groups each of `units` with a neighbour that is not one.
static SmallVector<ReassociationIndices> groupUnits(int64_t rank, ArrayRef<int64_t> units) {
  SmallVector<ReassociationIndices> groups;
  ReassociationIndices leading;
  for (int64_t axis = 0; axis < rank; ++axis) {
    if (!llvm::is_contained(units, axis))
      groups.push_back(std::exchange(leading, {}));
    (groups.empty() ? leading : groups.back()).push_back(axis);
  }
  return groups;
}

Tensor TensorBuilder::squeeze(const Tensor &x, ArrayRef<int64_t> axes) {
  if (axes.empty())
    return x;
  return {create<tensor::CollapseShapeOp>(x.value, groupUnits(x.rank(), axes)), x.dtype};
}

Tensor TensorBuilder::expand(const Tensor &x, const Sizes &target,
                             ArrayRef<ReassociationIndices> groups) {
  auto type = RankedTensorType::get(decomposeMixedValues(target).first, signlessOf(x.dtype));
  return {create<tensor::ExpandShapeOp>(type, x.value, groups, target), x.dtype};
}

Tensor TensorBuilder::unsqueeze(const Tensor &x, ArrayRef<int64_t> axes) {
  if (axes.empty())
    return x;
  Sizes target = sizes(x);
  for (int64_t axis : axes)
    target.insert(target.begin() + axis, getIndexAttr(1));
  return expand(withShape(x, decomposeMixedValues(sizes(x)).first), target,
                groupUnits(std::ssize(target), axes));
}

/// Whether the products of two lists of extents are sure to be equal, and not zero.
static bool holdAsMany(ArrayRef<OpFoldResult> a, ArrayRef<OpFoldResult> b) {
  auto factorize = [](ArrayRef<OpFoldResult> sizes) {
    std::pair<uint64_t, SmallVector<std::pair<Value, std::optional<int64_t>>>> factors{1, {}};
    for (OpFoldResult size : sizes) {
      if (std::optional<int64_t> known = getConstantIntValue(size))
        factors.first *= *known;
      else if (auto dim = llvm::cast<Value>(size).getDefiningOp<tensor::DimOp>())
        factors.second.emplace_back(dim.getSource(), dim.getConstantIndex());
      else
        factors.second.emplace_back(llvm::cast<Value>(size), std::nullopt);
    }
    return factors;
  };
  return factorize(a).first != 0 && factorize(a) == factorize(b);
}

Tensor TensorBuilder::reshape(const Tensor &x, const Sizes &target) {
  Sizes source = sizes(x);
  requireEqual(product(source), product(target));
  if (refused)
    return x;
  if (source.empty() || target.empty()) {
    Axes units(std::max(source.size(), target.size()), 1);
    auto all = llvm::to_vector(llvm::seq(std::ssize(units)));
    return source.empty() ? unsqueeze(x, all) : squeeze(withShape(x, units), all);
  }
  // Axes are merged and split within the smallest groups that are known to hold as many elements.
  SmallVector<ReassociationIndices> from, to;
  auto closeGroups = [&](int64_t fromEnd, int64_t toEnd) {
    for (auto [groups, end] : {std::pair(&from, fromEnd), {&to, toEnd}})
      groups->push_back(
          llvm::to_vector<2>(llvm::seq(groups->empty() ? 0 : groups->back().back() + 1, end)));
  };
  for (int64_t i = 1, first = 1; i < x.rank(); ++i)
    for (int64_t j = first; j < std::ssize(target); ++j)
      if (holdAsMany(ArrayRef(source).take_front(i), ArrayRef(target).take_front(j)) ||
          holdAsMany(ArrayRef(source).drop_front(i), ArrayRef(target).drop_front(j))) {
        closeGroups(i, j);
        first = j + 1;
        break;
      }
  closeGroups(x.rank(), std::ssize(target));

  Tensor merged = x;
  if (std::ssize(from) < x.rank())
    merged.value = create<tensor::CollapseShapeOp>(x.value, from);
  Sizes grouped;
  for (const ReassociationIndices &group : to)
    grouped.push_back(product(ArrayRef(target).slice(group.front(), group.size())));
  merged = withShape(merged, decomposeMixedValues(grouped).first);
  return to.size() < target.size() ? expand(merged, target, to) : merged;
}

Tensor TensorBuilder::permute(const Tensor &x, ArrayRef<int64_t> order) {
  if (llvm::is_sorted(order))
    return x;
  Value init = empty(applyPermutation(sizes(x), order), x.dtype);
  return {create<linalg::TransposeOp>(x.value, init, order)->getResult(0), x.dtype};
}

Tensor TensorBuilder::apply(Function function, ArrayRef<Tensor> inputs) {
  Type dtype = inputs[0].dtype;
  if (auto *fun = std::get_if<linalg::UnaryFn>(&function))
    return elementwise<linalg::ElemwiseUnaryOp>(
        inputs, dtype, getNamedAttr("fun", getAttr<linalg::UnaryFnAttr>(*fun)));
  if (auto *fun = std::get_if<linalg::BinaryFn>(&function))
    return elementwise<linalg::ElemwiseBinaryOp>(
        inputs, dtype, getNamedAttr("fun", getAttr<linalg::BinaryFnAttr>(*fun)));
  if (auto *fun = std::get_if<hfusion::UnaryFn>(&function))
    return elementwise<hfusion::ElemwiseUnaryOp>(
        inputs, dtype, getNamedAttr("fun", getAttr<hfusion::UnaryFnAttr>(*fun)));
  auto fun = getAttr<hfusion::BinaryFnAttr>(std::get<hfusion::BinaryFn>(function));
  return elementwise<hfusion::ElemwiseBinaryOp>(inputs, dtype, getNamedAttr("fun", fun));
}

Tensor TensorBuilder::compare(hfusion::CompareFn function, const Tensor &a, const Tensor &b) {
  if (a.isUnsigned())
    function = hfusion::symbolizeCompareFn(("vu" + stringifyEnum(function).drop_front()).str())
                   .value_or(function);
  return elementwise<hfusion::CompareOp>(
      {a, b}, getI1Type(), getNamedAttr("compare_fn", getAttr<hfusion::CompareFnAttr>(function)));
}

Tensor TensorBuilder::select(const Tensor &condition, const Tensor &a, const Tensor &b) {
  return elementwise<hfusion::SelectOp>({condition, a, b}, a.dtype, {});
}

static arith::AtomicRMWKind kindOf(Fold fold, const Tensor &x) {
  using enum arith::AtomicRMWKind;
  switch (fold) {
  case Fold::Sum:
    return x.isFloat() ? addf : addi;
  case Fold::Product:
    return x.isFloat() ? mulf : muli;
  case Fold::Max:
    return x.isFloat() ? maximumf : x.isUnsigned() ? maxu : maxs;
  case Fold::Min:
    return x.isFloat() ? minimumf : x.isUnsigned() ? minu : mins;
  default:
    return fold == Fold::Any ? ori : andi;
  }
}

Tensor TensorBuilder::identity(Fold fold, const Tensor &like, const Sizes &target) {
  Value start =
      arith::getIdentityValue(kindOf(fold, like), signlessOf(like.dtype), *this, getLoc());
  return broadcast({start, like.dtype}, target);
}

Sizes TensorBuilder::sizesWithout(const Tensor &x, ArrayRef<int64_t> axes) {
  Sizes kept = sizes(x);
  for (int64_t axis : llvm::reverse(axes))
    kept.erase(kept.begin() + axis);
  return kept;
}

Tensor TensorBuilder::reduce(Fold fold, const Tensor &x, ArrayRef<int64_t> axes, bool keepAxes) {
  if (axes.empty())
    return x;
  auto reduction = create<linalg::ReduceOp>(
      x.value, identity(fold, x, sizesWithout(x, axes)).value, axes,
      [&](OpBuilder &builder, Location location, ValueRange elements) {
        builder.create<linalg::YieldOp>(
            location,
            arith::getReductionOp(kindOf(fold, x), builder, location, elements[0], elements[1]));
      });
  Tensor result{reduction.getResult(0), x.dtype};
  return keepAxes ? unsqueeze(result, axes) : result;
}
