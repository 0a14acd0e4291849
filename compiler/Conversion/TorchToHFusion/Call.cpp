#include "compiler/Conversion/TorchToHFusion/Call.h"
#include "compiler/Dialect/Torch/Torch.h"
#include "compiler/Support/IR.h"

#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace foothill;
using namespace foothill::aten;

static bool isMadeBy(Value value, StringRef name) {
  Operation *maker = value.getDefiningOp();
  return maker && maker->getName().getStringRef() == name;
}

Type aten::dtypeOf(Type type) {
  if (auto value = dyn_cast<torch::ValueTensorType>(type)) {
    TensorType tensor = value.getTensor();
    return tensor.hasRank() && tensor.getElementType().isIntOrFloat() ? tensor.getElementType()
                                                                      : Type();
  }
  auto named = dyn_cast<torch::NamedType>(type);
  Builder builder(type.getContext());
  return llvm::StringSwitch<Type>(named ? named.getKeyword() : "")
      .Case("int", builder.getIntegerType(64, true))
      .Case("float", builder.getF64Type())
      .Case("bool", builder.getI1Type())
      .Default(nullptr);
}

Type aten::builtinType(Type type) {
  Type dtype = dtypeOf(type);
  if (!dtype)
    return type;
  auto value = dyn_cast<torch::ValueTensorType>(type);
  return value ? value.getTensor().clone(signlessOf(dtype)) : signlessOf(dtype);
}

void Rules::add(StringRef names, StringRef signature, const Lowering &lowering, unsigned results) {
  for (StringRef name : llvm::split(names, ' '))
    byName[((name.starts_with("torch.") ? "" : "torch.aten.") + name).str()] = {signature, lowering,
                                                                                results};
}

const Rules::Rule *Rules::find(StringRef name) const {
  auto found = byName.find(name);
  return found == byName.end() ? nullptr : &found->second;
}

Value Call::operand(unsigned position) const {
  if (position >= op->getNumOperands())
    return nullptr;
  Value value = op->getOperand(position);
  while (isMadeBy(value, "torch.derefine") && value.getDefiningOp()->getNumOperands() == 1)
    value = value.getDefiningOp()->getOperand(0);
  return value;
}

bool Call::isNone(unsigned position) const {
  return !operand(position) || isMadeBy(operand(position), "torch.constant.none");
}

std::optional<int64_t> Call::constant(unsigned position) const {
  Tensor given = (*this)[position];
  return given && given.isNumber() ? getConstantIntValue(given.value) : std::nullopt;
}

StringRef Call::text(unsigned position) const {
  Value value = operand(position);
  auto given = isMadeBy(value, "torch.constant.str")
                   ? value.getDefiningOp()->getAttrOfType<StringAttr>("value")
                   : nullptr;
  return given ? given.getValue() : "";
}

OpFoldResult Call::extent(const Tensor &integer) {
  return getAsOpFoldResult(createOrFold<arith::IndexCastOp>(getIndexType(), integer.value));
}

SmallVector<Tensor> Call::list(unsigned position) const {
  SmallVector<Tensor> items;
  for (Value item : operand(position).getDefiningOp()->getOperands())
    items.push_back(lowered.lookup(item));
  return items;
}

Sizes Call::extents(unsigned position) {
  return llvm::map_to_vector(list(position), [&](const Tensor &item) { return extent(item); });
}

int64_t Call::wrapAxis(int64_t axis, int64_t rank) {
  if (axis >= -rank && axis < rank)
    return axis < 0 ? axis + rank : axis;
  refuse("names axis " + Twine(axis) + " of " + Twine(rank));
  return 0;
}

Axes Call::axes(unsigned position) {
  int64_t rank = (*this)[0].rank();
  if (isNone(position) || rank == 0)
    return allAxes();
  if (constant(position))
    return {axis(position, rank)};
  Axes named;
  for (const Tensor &item : list(position))
    named.push_back(wrapAxis(*getConstantIntValue(item.value), rank));
  llvm::sort(named);
  if (std::ranges::adjacent_find(named) != named.end())
    refuse("names an axis twice");
  return named.empty() ? allAxes() : named;
}

bool Call::matches(unsigned position, char kind) {
  auto isTensor = [](const Tensor &x) { return x && !x.isNumber(); };
  auto isInteger = [](const Tensor &x) { return x && x.isNumber() && !x.isFloat(); };
  auto isKnown = [&](const Tensor &x) { return isInteger(x) && getConstantIntValue(x.value); };
  auto isListOf = [&](auto test) {
    return isMadeBy(operand(position), "torch.prim.ListConstruct") &&
           llvm::all_of(list(position), test);
  };
  auto expect = [&](bool holds, StringRef what) {
    if (!holds)
      refuse("needs " + what + " as operand " + Twine(position));
    return !hasRefused();
  };
  Tensor given = (*this)[position];
  if (kind == '.' || (llvm::isLower(kind) && isNone(position)))
    return true;
  switch (llvm::toUpper(kind)) {
  case 'T':
    return expect(isTensor(given), "a tensor of known rank and type");
  case 'X':
    return expect(bool(given), "a number, or a tensor of known rank and type,");
  case 'N':
    return expect(given && given.isNumber(), "a number");
  case 'I':
    return expect(isInteger(given), "an integer");
  case 'V':
    return expect(isListOf(isTensor) && !list(position).empty(), "a list of tensors");
  case 'L':
    return expect(isListOf(isInteger), "a list of integers");
  case 'D':
  case 'A':
    if (expect(llvm::toUpper(kind) == 'D' ? isKnown(given) : isListOf(isKnown), "constant axes"))
      axes(position);
    return !hasRefused();
  default:
    return expect(isKnown(given), "a constant");
  }
}

bool Call::matches(StringRef signature) {
  if (signature.size() != op->getNumOperands())
    refuse("takes " + Twine(signature.size()) + " operands");
  for (Type type : op->getResultTypes())
    if (!dtypeOf(type))
      refuse(llvm::formatv("gives a {0}: the rank and type of each result must be known", type));
  for (unsigned position = 0; position < signature.size() && !hasRefused(); ++position)
    matches(position, signature[position]);
  return !hasRefused();
}

Type Call::dtype() const { return dtypeOf(op->getResult(0).getType()); }

void Call::setResult(unsigned position, Tensor value) {
  Value result = op->getResult(position);
  value = cast(value, dtypeOf(result.getType()));
  auto declared = dyn_cast<RankedTensorType>(builtinType(result.getType()));
  if (declared && value.isNumber())
    value = broadcast(value, {});
  if (declared ? failed(verifyCompatibleShape(declared.getShape(), value.shape()))
               : !value.isNumber())
    refuse(llvm::formatv("gives a {0}, not the {1} that it declares", value.value.getType(),
                         result.getType()));
  lowered[result] = declared ? withShape(value, declared.getShape()) : value;
}
