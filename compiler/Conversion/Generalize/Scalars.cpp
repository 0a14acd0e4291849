#include "compiler/Conversion/Generalize/Scalars.h"

#include "compiler/Dialect/Foothill/Foothill.h"
#include "compiler/Support/IR.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "llvm/ADT/APSInt.h"

#include <cmath>

using namespace mlir;

namespace foothill::arrays {
namespace {

/// A function that is one stock op on each kind of number that has it.
struct Direct {
  StringRef name;
  unsigned inputs;
  StringRef onFloats, onSigned, onUnsigned;
};

const Direct directFunctions[] = {
    {"add", 2, "arith.addf", "arith.addi", "arith.addi"},
    {"sub", 2, "arith.subf", "arith.subi", "arith.subi"},
    {"mul", 2, "arith.mulf", "arith.muli", "arith.muli"},
    {"div", 2, "arith.divf", "arith.divsi", "arith.divui"},
    {"mod", 2, "arith.remf", "arith.remsi", "arith.remui"},
    {"modui", 2, "arith.remf", "arith.remui", "arith.remui"},
    {"min", 2, "arith.minimumf", "arith.minsi", "arith.minui"},
    {"max", 2, "arith.maximumf", "arith.maxsi", "arith.maxui"},
    {"minnumf", 2, "arith.minnumf"},
    {"maxnumf", 2, "arith.maxnumf"},
    {"and", 2, "", "arith.andi", "arith.andi"},
    {"or", 2, "", "arith.ori", "arith.ori"},
    {"xor", 2, "", "arith.xori", "arith.xori"},
    {"shl", 2, "", "arith.shli", "arith.shli"},
    {"shr", 2, "", "arith.shrsi", "arith.shrui"},
    {"shrui", 2, "", "arith.shrui", "arith.shrui"},
    {"pow", 2, "math.powf", "math.ipowi", "math.ipowi"},
    {"abs", 1, "math.absf", "math.absi"},
    {"atan2", 2, "math.atan2"},
    {"copysign", 2, "math.copysign"},
    {"fma", 3, "math.fma"},
};

/// Functions of one float that the math dialect knows by the same name.
const StringRef mathFunctions[] = {"acos",  "acosh", "asin", "asinh", "atan",  "atanh", "cbrt",
                                   "ceil",  "cos",   "cosh", "erf",   "exp",   "exp2",  "expm1",
                                   "floor", "log",   "log2", "log10", "log1p", "round", "roundeven",
                                   "rsqrt", "sin",   "sinh", "sqrt",  "tan",   "tanh",  "trunc"};

const std::pair<StringRef, StringRef> synonyms[] = {{"absi", "abs"},
                                                    {"divfhp", "div"},
                                                    {"fabs", "abs"},
                                                    {"finite", "isfinite"},
                                                    {"fmax", "maxnumf"},
                                                    {"fmin", "minnumf"},
                                                    {"fmod", "mod"},
                                                    {"ln", "log"},
                                                    {"maxf", "max"},
                                                    {"minf", "min"},
                                                    {"nearbyint", "roundeven"},
                                                    {"powf", "pow"},
                                                    {"powi", "pow"},
                                                    {"recip", "rec"},
                                                    {"reciprocal", "rec"},
                                                    {"rint", "roundeven"},
                                                    {"shli", "shl"},
                                                    {"shrsi", "shr"},
                                                    {"sqrt_rn", "sqrt"},
                                                    {"div_rn", "div"},
                                                    {"sum", "add"},
                                                    {"prod", "mul"},
                                                    {"any", "or"},
                                                    {"all", "and"},
                                                    {"andi", "and"},
                                                    {"ori", "or"},
                                                    {"xori", "xor"}};

using FloatTest = arith::CmpFPredicate;
using IntegerTest = arith::CmpIPredicate;

const std::tuple<StringRef, FloatTest, IntegerTest, IntegerTest> comparisons[] = {
    {"eq", FloatTest::OEQ, IntegerTest::eq, IntegerTest::eq},
    {"ne", FloatTest::UNE, IntegerTest::ne, IntegerTest::ne},
    {"lt", FloatTest::OLT, IntegerTest::slt, IntegerTest::ult},
    {"le", FloatTest::OLE, IntegerTest::sle, IntegerTest::ule},
    {"gt", FloatTest::OGT, IntegerTest::sgt, IntegerTest::ugt},
    {"ge", FloatTest::OGE, IntegerTest::sge, IntegerTest::uge}};

StringRef canonicalName(StringRef name) {
  name.consume_front("v");
  for (auto [synonym, canonical] : synonyms)
    if (name == synonym)
      return canonical;
  return name;
}

Value createNamed(Builder &b, StringRef opName, ValueRange operands) {
  return b.OpBuilder::create(b.getLoc(), b.getStringAttr(opName), operands, operands[0].getType())
      ->getResult(0);
}

Value bitsOf(Builder &b, Value x) {
  return b.createOrFold<arith::BitcastOp>(b.getIntegerType(x.getType().getIntOrFloatBitWidth()), x);
}

Value roundedQuotient(Builder &b, Value x, Value y, bool upwards, bool isUnsigned) {
  auto apply = [&](StringRef name, ValueRange operands) {
    return applyFunction(b, name, operands, isUnsigned);
  };
  Value zero = constant(b, x.getType(), 0), quotient = apply("div", {x, y});
  Value moves = apply("ne", {apply("mod", {x, y}), zero});
  if (!isUnsigned)
    moves = apply("and", {moves, apply(upwards ? "ge" : "lt", {apply("xor", {x, y}), zero})});
  Value moved = apply("add", {quotient, constant(b, x.getType(), upwards ? 1 : -1)});
  return b.create<arith::SelectOp>(moves, moved, quotient);
}

Value applyToFloats(Builder &b, StringRef name, ValueRange operands) {
  Value x = operands[0];
  Type type = x.getType();
  auto apply = [&](StringRef name, ValueRange operands) {
    return applyFunction(b, name, operands);
  };
  if (name == "not" || name == "and" || name == "or" || name == "xor") {
    Values bits = llvm::map_to_vector(operands, [&](Value value) { return bitsOf(b, value); });
    Value result = apply(name, bits);
    return result ? b.create<arith::BitcastOp>(type, result) : result;
  }
  Type wide = type.isF64() ? type : b.getF32Type();
  if (Value result = applySpecialFunction(b, name, operands))
    return result;
  if (operands.size() != 1)
    return nullptr;
  if (llvm::is_contained(mathFunctions, name))
    return createNamed(b, ("math." + name).str(), x);

  if (name == "isnan")
    return apply("ne", {x, x});
  if (name == "isinf" || name == "isfinite")
    return apply(name == "isinf" ? "eq" : "lt",
                 {apply("abs", convert(b, x, wide)), constant(b, wide, INFINITY)});
  if (name == "signbit") {
    Value bits = bitsOf(b, x);
    return apply("lt", {bits, constant(b, bits.getType(), 0)});
  }
  return nullptr;
}

} // namespace

Value applyFunction(Builder &b, StringRef name, ValueRange operands, bool isUnsigned) {
  if (operands.empty() || !llvm::all_equal(operands.getTypes()))
    return nullptr;
  name = canonicalName(name);
  Value x = operands[0];
  Type type = x.getType();
  bool isFloat = isa<FloatType>(type);
  isUnsigned |= type.isInteger(1);

  for (const Direct &function : directFunctions) {
    StringRef op = isFloat      ? function.onFloats
                   : isUnsigned ? function.onUnsigned
                                : function.onSigned;
    if (function.name == name && function.inputs == operands.size() && !op.empty())
      return createNamed(b, op, operands);
  }
  for (auto [test, onFloats, onSigned, onUnsigned] : comparisons) {
    bool namesUnsigned = name == ("u" + test).str();
    if (operands.size() != 2 || (name != test && !namesUnsigned))
      continue;
    if (isFloat)
      return b.create<arith::CmpFOp>(onFloats, x, operands[1]);
    return b.create<arith::CmpIOp>(isUnsigned || namesUnsigned ? onUnsigned : onSigned, x,
                                   operands[1]);
  }
  if (operands.size() == 1 && name == "relu")
    return applyFunction(b, "max", {x, constant(b, type, 0)}, isUnsigned);
  if (operands.size() == 1 && name == "rec")
    return applyFunction(b, "div", {constant(b, type, 1), x}, isUnsigned);
  if (isFloat)
    return applyToFloats(b, name, operands);

  if (operands.size() == 1 && name == "not")
    return applyFunction(b, "xor", {x, constant(b, type, -1)});
  if (operands.size() == 1 && name == "abs")
    return x;
  if (operands.size() == 2 && (name == "floordivsi" || name.starts_with("ceildiv")))
    return roundedQuotient(b, x, operands[1], name != "floordivsi", name.ends_with("ui"));
  return nullptr;
}

Value identityOf(Builder &b, StringRef name, Type type, bool isUnsigned) {
  name = canonicalName(name);
  if (name != "min" && name != "max")
    return constant(b, type, name == "mul" ? 1 : name == "and" ? -1 : 0);
  bool wantsLowest = name == "max";
  if (auto real = dyn_cast<FloatType>(type)) {
    APFloat extreme = real.isFloat8E4M3FN()
                          ? APFloat::getLargest(real.getFloatSemantics(), wantsLowest)
                          : APFloat::getInf(real.getFloatSemantics(), wantsLowest);
    return b.create<arith::ConstantOp>(b.getFloatAttr(type, extreme));
  }
  unsigned width = type.isIndex() ? 64 : type.getIntOrFloatBitWidth();
  isUnsigned |= width == 1;
  APInt extreme =
      wantsLowest ? APSInt::getMinValue(width, isUnsigned) : APSInt::getMaxValue(width, isUnsigned);
  return b.create<arith::ConstantOp>(b.getIntegerAttr(type, extreme));
}

CastMode castModeNamed(StringRef name) {
  if (std::optional<Rounding> rounding = parseEnum<Rounding>(name))
    return {*rounding};
  return {Rounding::TowardZero, /*wrap=*/true};
}

Value convert(Builder &b, Value value, Type type, CastMode mode) {
  Type from = value.getType();
  if (from == type)
    return value;
  if (from.isIndex())
    return convert(b, b.create<arith::IndexCastOp>(b.getI64Type(), value), type, mode);
  if (type.isIndex())
    return b.create<arith::IndexCastOp>(type, convert(b, value, b.getI64Type(), mode));

  bool fromFloat = isa<FloatType>(from), toFloat = isa<FloatType>(type);
  if (type.isInteger(1) && (fromFloat || !mode.wrap))
    return applyFunction(b, "ne", {value, constant(b, from, 0)});
  bool isUnsigned = mode.unsignedSource || from.isInteger(1);
  bool isNearest = mode.rounding == Rounding::NearestEven || from.isInteger(1);
  unsigned fromWidth = from.getIntOrFloatBitWidth(), toWidth = type.getIntOrFloatBitWidth();
  bool isStock = fromFloat && toFloat  ? toWidth > fromWidth || (toWidth < fromWidth && isNearest)
                 : toFloat             ? isNearest
                 : fromFloat           ? false
                 : toWidth > fromWidth ? isUnsigned || !mode.unsignedResult || mode.wrap
                                       : mode.wrap;
  if (isStock)
    return convertScalarToDtype(b, b.getLoc(), value, type, isUnsigned);
  return b.create<ConvertOp>(type, value, mode.rounding, mode.wrap && !toFloat,
                             isUnsigned && !fromFloat, mode.unsignedResult && !toFloat);
}

Value convertAll(Builder &b, Value tensor, Type element, CastMode mode) {
  if (getElementTypeOrSelf(tensor) == element)
    return tensor;
  mode.unsignedSource |= getElementTypeOrSelf(tensor).isUnsignedInteger();
  mode.unsignedResult |= element.isUnsignedInteger();
  return mapInto(b, tensor, emptyTensor(b, extentsOf(b, tensor), element), [&](ValueRange values) {
    return Values{convert(b, values[0], signlessOf(element), mode)};
  });
}

} // namespace foothill::arrays
