// What a vector function computes: lane by lane, across lanes, and from one type to another.

#include "compiler/Dialect/AVE/AVE.h"
#include "compiler/Emit/VF/Emitter.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Matchers.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::hivmave;
using namespace foothill;
using namespace foothill::emit;

namespace {

struct Meaning {
  const char *instruction;
  /// What it computes, or what the target must have for a fused op.
  Function function;
  bool isUnsigned = false;
  vf::Op op = vf::Op::Compute;
};

/// By the op's name, less `ave.hir.` or the dialect.
const llvm::StringMap<Meaning> &meanings() {
  using enum Function;
  static const auto table = [] {
    const std::pair<StringRef, Meaning> rows[] = {
        {"vabs absf absi", {"vabs", Abs}},
        {"vneg negf", {"vneg", Neg}},
        {"vnot preg.not", {"vnot", Not}},
        {"vexp exp", {"vexp", Exp}},
        {"vln log", {"vln", Log}},
        {"vsqrt sqrt", {"vsqrt", Sqrt}},
        {"vrsqrt rsqrt", {"vrsqrt", Rsqrt}},
        {"vrelu", {"vrelu", Relu}},
        {"vadd addf addi", {"vadd", Add}},
        {"vadds", {"vadds", Add}},
        {"vsub subf subi", {"vsub", Sub}},
        {"vmul mulf muli", {"vmul", Mul}},
        {"vmuls", {"vmuls", Mul}},
        {"mull", {"vmull", Mul}},
        {"vdiv vdivf divf divsi", {"vdiv", Div}},
        {"divui", {"vdiv", Div, true}},
        {"vdivfhp", {"vdivfhp", Div}},
        {"vmod remsi", {"vdiv", Rem}},
        {"vmodui remui", {"vdiv", Rem, true}},
        {"vmax vsmax maximumf maxsi", {"vmax", Max}},
        {"vumax maxui", {"vmax", Max, true}},
        {"vmin vsmin minimumf minsi", {"vmin", Min}},
        {"vumin minui", {"vmin", Min, true}},
        {"vmaxs vsmaxs", {"vmaxs", Max}},
        {"vumaxs", {"vmaxs", Max, true}},
        {"vmins vsmins", {"vmins", Min}},
        {"vumins", {"vmins", Min, true}},
        {"vand preg.and andi", {"vand", And}},
        {"vor preg.or ori", {"vor", Or}},
        {"vxor preg.xor xori", {"vxor", Xor}},
        {"vshl shli", {"vshl", Shl}},
        {"vshls", {"vshls", Shl}},
        {"vshr shrsi", {"vshr", Shr}},
        {"shrui", {"vshr", Shr, true}},
        {"vshrs", {"vshrs", Shr}},
        {"vcmp cmpi cmpf", {"vcmp", Eq}},
        {"vcmps", {"vcmps", Eq}},
        {"vsel select", {"vsel", Select, false, vf::Op::Select}},
        {"vmula", {"vmula", Mul, false, vf::Op::MulAdd}},
        {"vexpdif", {"vexpdif", Exp, false, vf::Op::ExpDiff}},
        {"vabs_diff", {"vabsdif", Sub, false, vf::Op::AbsDiff}},
        {"vlrelus", {"vlrelu", Mul, false, vf::Op::LeakyRelu}},
        {"vprelu", {"vprelu", Mul, false, vf::Op::LeakyRelu}}};
    llvm::StringMap<Meaning> byName;
    for (const auto &[names, meaning] : rows)
      for (StringRef name : llvm::split(names, ' '))
        byName[name] = meaning;
    return byName;
  }();
  return table;
}

/// Reads what the op's attributes and operands add to its name. False if no instruction does that.
bool refine(Operation *op, Meaning &meaning) {
  std::string predicate;
  if (auto kind = op->getAttrOfType<CmpTypeAttr>("cmp"))
    predicate = stringifyEnum(kind.getValue()).lower();
  else if (auto compare = dyn_cast<arith::CmpIOp>(op))
    predicate = stringifyEnum(compare.getPredicate());
  else if (auto compare = dyn_cast<arith::CmpFOp>(op))
    predicate = stringifyEnum(compare.getPredicate());
  if (!predicate.empty()) {
    const std::optional<Function> function = parseEnum<Function>(StringRef(predicate).take_back(2));
    meaning.function = function.value_or(Function::Eq);
    const bool isU = predicate[0] == 'u';
    if (!isFloat(*dtypeOf(op->getOperand(0).getType()))) {
      meaning.isUnsigned = isU;
      return true;
    }
    // Of the comparisons of floats, only "not equal" holds for a NaN.
    return function && (predicate.size() == 2 || isU == (function == Function::Ne));
  }
  if (auto sign = op->getAttrOfType<hivm::TypeFnAttr>("cast"))
    meaning.isUnsigned = sign.getValue() == hivm::TypeFn::cast_unsigned;
  if (isa<VFShrOp, VFShrsOp>(op)) {
    APInt isSigned;
    if (!matchPattern(op->getOperands().back(), m_ConstantInt(&isSigned)))
      return false;
    meaning.isUnsigned = isSigned.isZero();
  }
  return true;
}

} // namespace

void VectorFunctionEmitter::requireOp(Opcode opcode, Function computed, DType type) {
  if (!target.hasVectorOp(opcode, computed, type))
    refuse(llvm::formatv("has no instruction for {0} on {1}", nameOf(type), target.name));
}

bool VectorFunctionEmitter::emitArithmetic(Operation *op) {
  StringRef name = op->getName().stripDialect();
  const bool isAve = isa<AVEDialect>(op->getDialect()) && name.consume_front("hir.");
  auto found = meanings().find(name);
  if (found == meanings().end() ||
      (!isAve && !llvm::is_contained({"arith", "math"}, op->getName().getDialectNamespace())))
    return false;
  Meaning meaning = found->second;
  if (!refine(op, meaning))
    return false;
  const bool selects = meaning.op == vf::Op::Select;
  const size_t count = meaning.op == vf::Op::Compute  ? inputCount(meaning.function)
                       : meaning.op == vf::Op::MulAdd ? 3
                                                      : 2;
  const ValueRange inputs = op->getOperands().slice(selects, count);
  Register shape = shapeOf(inputs[0].getType());
  if (meaning.isUnsigned)
    shape.type = asUnsigned(shape.type);
  if (isFloat(shape.type) &&
      llvm::is_contained({Function::And, Function::Or, Function::Xor, Function::Not},
                         meaning.function))
    shape.type = unsignedOfWidth(bitWidth(shape.type));
  requireOp(Opcode::Elementwise, meaning.function, shape.type);

  Step step{.op = meaning.op, .name = meaning.instruction, .result = shape};
  if (shape.type == DType::I1)
    step.name = selects ? "pmov" : "p" + step.name.substr(1);
  if (meaning.op == vf::Op::Compute)
    step.function = meaning.function;
  if (isComparison(meaning.function)) {
    step.result.type = DType::I1;
    if (shapeOf(op->getResult(0).getType()).type != DType::I1)
      refuse("must give a vector of i1");
  }
  for (Value input : inputs)
    addSource(step, input, shape);
  if (selects && !isa<VectorType>(op->getOperand(0).getType())) {
    Step spread{.name = "pmov", .result = {.lanes = shape.lanes}};
    addSource(spread, op->getOperand(0), spread.result);
    step.mask = add(spread);
  } else if (selects || isAve) {
    step.mask = maskOf(op->getOperand(selects ? 0 : count), shape.lanes);
  }
  step.isHalf = isa<VFVMULLOp>(op);
  set(op->getResult(0), add(step));
  if (step.isHalf) {
    step.function = Function::MulHigh;
    requireOp(Opcode::Elementwise, step.function, shape.type);
    set(op->getResult(1), add(step));
  }
  return true;
}

bool VectorFunctionEmitter::emitReduction(Operation *op) {
  auto reduction = dyn_cast<ReductionOp>(op);
  if (!reduction)
    return false;
  StringRef kind = stringifyEnum(reduction.getKind());
  Register source = registerOf(reduction.getSrc());
  if (kind.consume_front("u"))
    source.type = asUnsigned(source.type);
  const std::optional<Function> fold = parseEnum<Function>(kind);
  if (!fold)
    return false;
  requireOp(Opcode::Reduce, *fold, source.type);
  if (reduction.getType() != reduction.getSrc().getType())
    refuse("must give the type of its source");
  set(reduction, add({.op = vf::Op::Reduce,
                      .name = ("vc" + kind).str(),
                      .result = {.type = source.type, .lanes = source.lanes},
                      .sources = {source},
                      .mask = maskOf(reduction.getMask(), source.lanes),
                      .function = *fold}));
  return true;
}

bool VectorFunctionEmitter::emitConversion(Operation *op) {
  const bool isAve = isa<VFExtFOp, VFExtSIOp, VFExtUIOp, VFTruncIOp, VFTruncFOp, VFFpToUIntOp,
                         VFFpToSIntOp, VFSIntToFpOp, VFUIntToFpOp, VFVtrcOp>(op);
  if (!isAve &&
      !isa<arith::ExtFOp, arith::ExtSIOp, arith::ExtUIOp, arith::TruncIOp, arith::TruncFOp,
           arith::FPToSIOp, arith::FPToUIOp, arith::SIToFPOp, arith::UIToFPOp>(op))
    return false;
  Register from = registerOf(op->getOperand(0));
  Register to = shapeOf(op->getResult(0).getType());
  auto signs = op->getAttrOfType<hivm::UnsignedModeAttr>("uni");
  const StringRef mode = signs ? stringifyEnum(signs.getValue()) : "";
  if (isa<VFExtUIOp, VFUIntToFpOp, arith::ExtUIOp, arith::UIToFPOp>(op) || mode.starts_with("ui"))
    from.type = asUnsigned(from.type);
  if (isa<VFFpToUIntOp, arith::FPToUIOp>(op) || mode.ends_with("ui"))
    to.type = asUnsigned(to.type);

  Step step{.op = vf::Op::Convert,
            .name = isa<VFVtrcOp>(op) ? "vtrc" : "vcvt",
            .result = to,
            .sources = {from}};
  if (auto rounding = op->getAttrOfType<hivm::RoundModeAttr>("rnd"))
    step.rounding = hivm::toRounding(rounding.getValue());
  else if (isa<arith::FPToSIOp, arith::FPToUIOp>(op))
    step.rounding = Rounding::TowardZero;
  else if (op->hasAttr("roundingmode"))
    return false;
  if (auto saturates = op->getAttrOfType<BoolAttr>("sat"))
    step.saturate = saturates.getValue();
  // Signs do not matter to a conversion that keeps the low bits.
  auto has = [&](DType source, DType result) {
    return target.hasConversion(source, result, step.rounding);
  };
  const bool wraps = !isFloat(from.type) && !isFloat(to.type) && !step.saturate;
  if (!has(from.type, to.type) && !(wraps && has(from.type, asUnsigned(to.type))))
    refuse(llvm::formatv("converts {0} to {1} by {2}, which {3} cannot do in one step",
                         nameOf(from.type), nameOf(to.type), nameOf(step.rounding), target.name));

  const auto [few, many] = std::minmax(from.lanes, to.lanes);
  const int16_t ratio = many / few;
  int16_t part = 0;
  if (auto quarter = op->getAttrOfType<VCVT_PPTypeAttr>("pp"))
    part = static_cast<int16_t>(quarter.getValue());
  else if (auto half = op->getAttrOfType<VCVT_PartTypeAttr>("part"))
    part = static_cast<int16_t>(half.getValue());
  if (ratio != 1 && from.bytes() != to.bytes())
    refuse("must keep either the count of lanes or the size of the register");
  else if (part >= ratio)
    refuse("names a part of the lanes, but its source and its result have as many");
  step.map = from.lanes < to.lanes ? vf::LaneMap{vf::LaneMap::Kind::Spread, ratio, part}
                                   : vf::LaneMap{.factor = ratio, .start = part};
  if (isAve) {
    const Value mask = op->getOperand(1);
    step.mask = maskOf(mask, shapeOf(mask.getType()).lanes == many ? many : few);
  }
  set(op->getResult(0), add(step));
  return true;
}
