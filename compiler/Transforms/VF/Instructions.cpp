#include "compiler/Transforms/VF/Instructions.h"

#include "compiler/Dialect/AVE/AVE.h"
#include "compiler/Dialect/HIVM/HIVM.h"
#include "compiler/Support/IR.h"

using namespace mlir;
using namespace mlir::hivmave;

namespace foothill::vfir {

using enum Function;

InstructionBuilder::InstructionBuilder(const TileOp &op, int64_t lanes, Frame &frame, Code &code)
    : code(&code), op(op), lanes(lanes), frame(frame), loc(op.op->getLoc()), b(op.op),
      result(op.destination().view.element) {}

Register InstructionBuilder::add(Node node) {
  code->push_back(std::move(node));
  return code->back().results.empty() ? none : code->back().results[0];
}

Register InstructionBuilder::emit(StringRef mnemonic, ArrayRef<Operand> operands, Type element,
                                  ArrayRef<NamedAttribute> attributes) {
  StringRef name = b.getStringAttr("ave.hir." + mnemonic).getValue();
  return add(frame.compute(loc, name, operands, vectorOf(element), attributes));
}

Operand InstructionBuilder::number(Type element, int64_t value) {
  if (isa<FloatType>(element))
    return OpFoldResult(b.getFloatAttr(element, static_cast<double>(value)));
  return OpFoldResult(b.getIntegerAttr(signlessOf(element), value));
}

Register InstructionBuilder::differsFromZero(Register value) {
  return emit("vcmps", {value, number(frame.types[value].getElementType(), 0), allLanes()},
              b.getI1Type(), b.getNamedAttr("cmp", CmpTypeAttr::get(b.getContext(), CmpType::NE)));
}

Register InstructionBuilder::inRegister(const Operand &operand, Type element) {
  if (operand.reg != none)
    return operand.reg;
  if (!element.isInteger(1))
    return emit("scalar_broadcast", operand, element);
  if (std::optional<int64_t> bit = getConstantIntValue(operand.scalar))
    return add(frame.uniformMask(loc, lanes, *bit != 0));
  return differsFromZero(emit("scalar_broadcast", operand, b.getI8Type()));
}

Register InstructionBuilder::select(Register mask, Register chosen, Register other) {
  return emit("vsel", {mask, chosen, other}, frame.types[chosen].getElementType());
}

Register InstructionBuilder::spreadBit(Register bits) {
  Type byte = b.getI8Type();
  Register first = add(frame.tailMask(loc, lanes, {}, {1}));
  Register one = inRegister(number(byte, 1), byte), zero = inRegister(number(byte, 0), byte);
  Register widened = select(onBits("preg.and", {bits, bits}, first), one, zero);
  return differsFromZero(emit("vector_broadcast", {widened, allLanes()}, byte,
                              b.getNamedAttr("low", b.getBoolAttr(true))));
}

Register InstructionBuilder::offsets(int64_t stride) {
  Type word = b.getI32Type();
  Register counted =
      emit("vci", number(word, 0), word,
           b.getNamedAttr("increase_p", VCITypeAttr::get(b.getContext(), VCIType::INCREASE)));
  return emit("vmuls", {counted, number(word, stride), allLanes()}, word);
}

Register InstructionBuilder::onBits(StringRef mnemonic, SmallVector<Operand> operands,
                                    Register mask) {
  MaskWidth width = lanes > 128 ? MaskWidth::B8 : lanes > 64 ? MaskWidth::B16 : MaskWidth::B32;
  operands.push_back(mask);
  return emit(mnemonic, operands, b.getI1Type(),
              b.getNamedAttr("width", MaskWidthAttr::get(b.getContext(), width)));
}

Register InstructionBuilder::applyToBits(ArrayRef<Operand> sources, Register mask) {
  SmallVector<Operand> bits;
  for (const Operand &source : sources)
    bits.push_back(inRegister(source, result));
  if (op.function != Select)
    return onBits(("preg." + StringRef(nameOf(op.function))).str(), bits, mask);
  Register chosen = onBits("preg.and", {bits[0], bits[1]}, mask);
  Register other = onBits("preg.and", {onBits("preg.not", {bits[0]}, mask), bits[2]}, mask);
  return onBits("preg.or", {chosen, other}, mask);
}

static OpFoldResult negated(OpFoldResult scalar) {
  auto constant = dyn_cast_if_present<Attribute>(scalar);
  if (auto real = dyn_cast_if_present<FloatAttr>(constant))
    return FloatAttr::get(real.getType(), -real.getValue());
  if (auto whole = dyn_cast_if_present<IntegerAttr>(constant))
    return IntegerAttr::get(whole.getType(), -whole.getValue());
  return {};
}

Register InstructionBuilder::binary(ArrayRef<Operand> sources, Register mask) {
  Function function = op.function;
  Operand right = sources[1];
  if (OpFoldResult opposite = function == Sub ? negated(right.scalar) : OpFoldResult()) {
    function = Add;
    right = opposite;
  }
  bool isReal = isa<FloatType>(result), hasSign = !isUnsigned(result);
  std::string mnemonic = "v";
  if ((function == Min || function == Max) && !isReal)
    mnemonic += hasSign ? "s" : "u";
  mnemonic += function != Rem ? nameOf(function) : hasSign ? "mod" : "modui";
  bool takesScalar = right.scalar && llvm::is_contained({Add, Mul, Min, Max, Shl, Shr}, function);
  SmallVector<Operand> operands = {inRegister(sources[0], result)};
  operands.append({takesScalar ? right : Operand(inRegister(right, result)), mask});
  if (function == Shl || function == Shr)
    operands.push_back(OpFoldResult(b.getBoolAttr(hasSign)));

  SmallVector<NamedAttribute> attributes;
  if ((function == Div || function == MulHigh) && !isReal)
    attributes.push_back(b.getNamedAttr(
        "cast", hivm::TypeFnAttr::get(b.getContext(), hasSign ? hivm::TypeFn::cast_signed
                                                              : hivm::TypeFn::cast_unsigned)));
  if (function != MulHigh)
    return emit(takesScalar ? mnemonic + "s" : mnemonic, operands, result, attributes);
  emit("mull", operands, result, attributes);
  return code->back().results.emplace_back(frame.addRegister(vectorOf(result)));
}

Register InstructionBuilder::compare(ArrayRef<Operand> sources, Register mask) {
  using enum CmpType;
  // In the order of Function, from Eq.
  static constexpr CmpType signedKinds[] = {EQ, NE, LT, LE, GT, GE},
                           unsignedKinds[] = {EQ, NE, ULT, ULE, UGT, UGE};
  Type data = getElementTypeOrSelf(op.op->getOperand(0));
  bool hasSign = isa<FloatType>(data) || !isUnsigned(data);
  CmpType kind = (hasSign ? signedKinds : unsignedKinds)[int(op.function) - int(Eq)];
  return emit(sources[1].scalar ? "vcmps" : "vcmp",
              {inRegister(sources[0], data), sources[1], mask}, result,
              b.getNamedAttr("cmp", CmpTypeAttr::get(b.getContext(), kind)));
}

Register InstructionBuilder::convert(Register source, Register mask) {
  Type from = frame.types[source].getElementType();
  if (from.isInteger(1)) {
    Register one = inRegister(number(result, 1), result);
    return select(source, one, inRegister(number(result, 0), result));
  }
  hivm::RoundMode mode = cast<hivm::VCastOp>(op.op).getRoundMode();
  bool wraps = mode == hivm::RoundMode::TRUNCWITHOVERFLOW;
  MLIRContext *context = b.getContext();
  NamedAttribute rounding = b.getNamedAttr(
      "rnd", hivm::RoundModeAttr::get(context, wraps ? hivm::RoundMode::TRUNC : mode));
  NamedAttribute part =
      b.getNamedAttr("part", VCVT_PartTypeAttr::get(context, VCVT_PartType::PART_EVEN));
  auto saturates = [&](bool value) { return b.getNamedAttr("sat", b.getBoolAttr(value)); };
  auto by = [&](StringRef mnemonic, ArrayRef<NamedAttribute> modes) {
    return emit(mnemonic, {source, mask}, result, modes);
  };

  bool widens = result.getIntOrFloatBitWidth() > from.getIntOrFloatBitWidth();
  if (isa<FloatType>(from) && isa<FloatType>(result)) {
    if (from == result)
      return by("vtrc", rounding);
    return widens ? by("vextf", part) : by("vtruncf", {rounding, saturates(false), part});
  }
  if (isa<FloatType>(from))
    return by(isUnsigned(result) ? "vfptoui" : "vfptosi", {rounding, saturates(true), part});
  if (isa<FloatType>(result))
    return by(isUnsigned(from) ? "vuitofp" : "vsitofp", {rounding, part});
  if (widens)
    return by(isUnsigned(from) ? "vextui" : "vextsi", part);
  auto signs = hivm::UnsignedMode(2 * int{isUnsigned(from)} + int{isUnsigned(result)});
  return by("vtrunci", {saturates(!wraps), part,
                        b.getNamedAttr("uni", hivm::UnsignedModeAttr::get(context, signs))});
}

Register InstructionBuilder::apply(ArrayRef<Operand> sources, Register mask) {
  if (op.function == Copy)
    return inRegister(sources[0], result);
  if (op.function == Convert)
    return convert(sources[0].reg, mask);
  if (isComparison(op.function))
    return compare(sources, mask);
  if (result.isInteger(1))
    return applyToBits(sources, mask);
  if (op.function == Select) {
    Register condition = inRegister(sources[0], b.getI1Type()),
             chosen = inRegister(sources[1], result);
    return select(condition, chosen, inRegister(sources[2], result));
  }
  if (sources.size() == 2)
    return binary(sources, mask);
  Register source = inRegister(sources[0], result);
  if (op.function == Rec)
    return emit("vdiv", {inRegister(number(result, 1), result), source, mask}, result);
  return emit(op.function == Log ? "vln" : "v" + std::string(nameOf(op.function)), {source, mask},
              result);
}

Register InstructionBuilder::multiplyByReciprocal(Register dividend, Register divisor,
                                                  Register mask) {
  // The reciprocal of a tiny number would overflow, so a power of two is held back from it.
  constexpr double tiny = 0x1p-64, heldBack = 0x1p32;
  auto real = [&](double value) { return Operand(OpFoldResult(b.getFloatAttr(result, value))); };
  Register all = allLanes();
  Register size = emit("vabs", {divisor, all}, result);
  Register isTiny = emit("vcmps", {size, real(tiny), all}, b.getI1Type(),
                         b.getNamedAttr("cmp", CmpTypeAttr::get(b.getContext(), CmpType::LT)));
  Register one = inRegister(real(1), result);
  Register down = select(isTiny, inRegister(real(1 / heldBack), result), one);
  Register up = select(isTiny, inRegister(real(heldBack), result), one);
  Register reciprocal = emit("vdiv", {down, divisor, all}, result);
  Register product = emit("vmul", {dividend, reciprocal, mask}, result);
  return emit("vmul", {product, up, mask}, result);
}

Register InstructionBuilder::identity() {
  if (op.function != Min && op.function != Max)
    return inRegister(number(result, op.function == Mul ? 1 : op.function == And ? -1 : 0), result);
  bool isLeast = op.function == Max;
  if (auto real = dyn_cast<FloatType>(result))
    return inRegister(
        OpFoldResult(b.getFloatAttr(real, APFloat::getInf(real.getFloatSemantics(), isLeast))),
        result);
  unsigned bits = result.getIntOrFloatBitWidth();
  APInt least = isUnsigned(result) ? APInt::getZero(bits) : APInt::getSignedMinValue(bits);
  return inRegister(OpFoldResult(b.getIntegerAttr(signlessOf(result), isLeast ? least : ~least)),
                    result);
}

Register InstructionBuilder::foldLanes(Register value) {
  using enum CombiningKind;
  if (llvm::is_contained({Add, Min, Max}, op.function)) {
    bool hasSign = isa<FloatType>(result) || !isUnsigned(result);
    CombiningKind kind = op.function == Add   ? ADD
                         : op.function == Min ? (hasSign ? MIN : UMIN)
                                              : (hasSign ? MAX : UMAX);
    return emit("reduction", {value, allLanes()}, result,
                b.getNamedAttr("kind", CombiningKindAttr::get(b.getContext(), kind)));
  }
  // No instruction folds by the others: combine the even lanes with the odd, until one is left.
  for (int64_t left = lanes; left > 1; left /= 2) {
    Register even = emit("vdintlv", {value, value}, result);
    Register odd = code->back().results.emplace_back(frame.addRegister(vectorOf(result)));
    value = apply({even, odd}, allLanes());
  }
  return value;
}

} // namespace foothill::vfir
