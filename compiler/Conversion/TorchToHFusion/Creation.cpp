// Constants, new tensors, and arithmetic on extents.

#include "compiler/Conversion/TorchToHFusion/Call.h"
#include "compiler/Support/IR.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace foothill::aten;

static Tensor literal(Call &call) {
  auto given = call.operation()->getAttrOfType<ElementsAttr>("value");
  auto elements = dyn_cast_if_present<DenseIntOrFPElementsAttr>(given);
  if (auto resource = dyn_cast_if_present<DenseResourceElementsAttr>(given)) {
    const AsmResourceBlob *blob = resource.getRawHandle().getBlob();
    ShapedType type = resource.getType();
    bool isSplat = false;
    // A blob holds a byte for each Boolean, where a dense attribute holds a bit.
    if (type.getElementType().isInteger(1))
      type = type.clone(call.getI8Type());
    if (blob && DenseElementsAttr::isValidRawBuffer(type, blob->getData(), isSplat))
      elements = dyn_cast<DenseIntOrFPElementsAttr>(
          DenseElementsAttr::getFromRawBuffer(type, blob->getData()));
  }
  if (!elements || !elements.getElementType().isIntOrFloat())
    return call.refuse("has no dense numbers as its value");
  Type dtype = elements.getElementType();
  return {call.create<arith::ConstantOp>(elements.bitcast(foothill::signlessOf(dtype))), dtype};
}

static Tensor constantNumber(Call &call) {
  auto value = call.operation()->getAttrOfType<TypedAttr>("value");
  if (!isa_and_nonnull<IntegerAttr, FloatAttr>(value) ||
      value.getType() != foothill::signlessOf(call.dtype()))
    return call.refuse("has a value of the wrong type");
  return {call.create<arith::ConstantOp>(value), call.dtype()};
}

static Tensor arange(Call &call, const Tensor &start, const Tensor &end, const Tensor &step) {
  bool isWhole = !start.isFloat() && !end.isFloat() && !step.isFloat();
  if (matchPattern(step.value, m_Zero()) || matchPattern(step.value, m_AnyZeroFloat()))
    return call.refuse("has a step of zero");
  OpFoldResult count;
  if (isWhole) {
    count = call.compute<arith::CeilDivSIOp>(
        call.compute<arith::SubIOp>(call.extent(end), call.extent(start)), call.extent(step));
  } else {
    std::array<double, 3> known{};
    for (auto [number, given] : llvm::zip(known, std::array{start, end, step})) {
      APFloat value(0.0);
      if (!matchPattern(call.cast(given, call.getF64Type()).value, m_ConstantFloat(&value)) ||
          !value.isFinite())
        return call.refuse("needs its bounds and step to be integers or finite constants");
      number = value.convertToDouble();
    }
    count = call.getIndexAttr(static_cast<int64_t>(std::ceil((known[1] - known[0]) / known[2])));
  }
  count = call.compute<arith::MaxSIOp>(count, call.getIndexAttr(0));

  bool isDirect = isWhole && call.dtype().isInteger() && call.dtype().getIntOrFloatBitWidth() >= 32;
  Type dtype = isDirect ? call.dtype() : call.getIntegerType(32, true);
  Value init = call.empty({count}, dtype);
  Value offset = call.index(isDirect ? call.extent(start) : call.getIndexAttr(0));
  Value stride = call.index(isDirect ? call.extent(step) : call.getIndexAttr(1));
  Tensor range{
      call.create<hfusion::ArangeOp>(init.getType(), offset, stride, init).getResultTensor(),
      dtype};
  if (isDirect)
    return range;
  if (!isWhole || isa<FloatType>(call.dtype()))
    dtype = call.dtype().isF64() ? call.dtype() : call.getF32Type();
  return call.add(call.mul(call.cast(range, dtype), call.cast(step, dtype)),
                  call.cast(start, dtype));
}

template <typename Op>
static Tensor onIntegers(Call &call) {
  return call.number(call.compute<Op>(call.extent(call[0]), call.extent(call[1])));
}

static void addScalars(Rules &rules) {
  rules.add("torch.constant.int torch.constant.float torch.constant.bool", "", constantNumber);
  rules.add("size.int sym_size.int", "TD", [](Call &call) {
    int64_t axis = call.axis(1, call[0].rank());
    return call.hasRefused() ? Tensor() : call.number(call.sizes(call[0])[axis]);
  });
  rules.add("numel", "T",
            [](Call &call) { return call.number(call.product(call.sizes(call[0]))); });
  rules.add("add.int", "II", onIntegers<arith::AddIOp>);
  rules.add("sub.int", "II", onIntegers<arith::SubIOp>);
  rules.add("mul.int", "II", onIntegers<arith::MulIOp>);
  rules.add("floordiv.int", "II", onIntegers<arith::FloorDivSIOp>);
  for (StringRef name : {"eq", "ne", "slt", "sle", "sgt", "sge"})
    rules.add((name.take_back(2) + ".int").str(), "II", [name](Call &call) {
      Value holds = call.createOrFold<arith::CmpIOp>(*arith::symbolizeCmpIPredicate(name),
                                                     call.index(call.extent(call[0])),
                                                     call.index(call.extent(call[1])));
      return Tensor{holds, call.getI1Type()};
    });
  rules.add(
      "torch.runtime.assert", "I",
      [](Call &call) {
        auto message = call.operation()->getAttrOfType<StringAttr>("message");
        call.create<cf::AssertOp>(call.cast(call[0], call.getI1Type()).value,
                                  message ? message.getValue() : "");
        return Tensor();
      },
      0);
}

void foothill::aten::addCreationRules(Rules &rules) {
  addScalars(rules);
  rules.add("torch.vtensor.literal", "", literal);
  rules.add("torch.prim.NumToTensor.Scalar", "N", [](Call &call) { return call[0]; });
  rules.add("scalar_tensor", "N....", [](Call &call) { return call[0]; });

  // The shape comes from a list or another tensor, and the value is fixed or else operand 1.
  auto fill = [](std::optional<double> fixed) {
    return [=](Call &call) {
      Sizes sizes = call[0] ? call.sizes(call[0]) : call.extents(0);
      if (llvm::any_of(sizes,
                       [](OpFoldResult size) { return getConstantIntValue(size).value_or(0) < 0; }))
        return call.refuse("has a negative extent");
      return call.broadcast(
          fixed ? call.number(*fixed, call.dtype()) : call.cast(call[1], call.dtype()), sizes);
    };
  };
  rules.add("zeros", "L....", fill(0));
  rules.add("empty.memory_format", "L.....", fill(0));
  rules.add("ones", "L....", fill(1));
  rules.add("full", "LN....", fill(std::nullopt));
  rules.add("zeros_like", "T.....", fill(0));
  rules.add("ones_like", "T.....", fill(1));
  rules.add("full_like", "TN.....", fill(std::nullopt));
  rules.add("fill.Scalar", "TN", fill(std::nullopt));

  rules.add("arange", "N....", [](Call &call) {
    return arange(call, call.number(call.getIndexAttr(0)), call[0],
                  call.number(call.getIndexAttr(1)));
  });
  rules.add("arange.start", "NN....", [](Call &call) {
    return arange(call, call[0], call[1], call.number(call.getIndexAttr(1)));
  });
  rules.add("arange.start_step", "NNN....",
            [](Call &call) { return arange(call, call[0], call[1], call[2]); });
}
