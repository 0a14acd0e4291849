// Values in registers, and the ops that fill or rearrange those.

#include "compiler/Dialect/AVE/AVE.h"
#include "compiler/Emit/VF/Emitter.h"

#include "mlir/IR/Matchers.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::hivmave;
using namespace foothill;
using namespace foothill::emit;
using Kind = vf::LaneMap::Kind;

vf::Register VectorFunctionEmitter::shapeOf(Type type) {
  auto vector = dyn_cast<VectorType>(type);
  const std::optional<DType> element = dtypeOf(type);
  const int64_t lanes = vector ? vector.getNumElements() : 1;
  if (!element || element == DType::F64 || (vector && vector.isScalable()) ||
      (isa<ShapedType>(type) && !vector))
    refuse(llvm::formatv("uses the type {0}, which no register holds", type));
  else if (lanes * byteWidth(*element) > vf::registerBytes)
    refuse(llvm::formatv("uses {0}, but a register holds only {1} lanes of that type", type,
                         vf::registerBytes / byteWidth(*element)));
  else
    return {.type = *element, .lanes = static_cast<uint16_t>(lanes)};
  return {.type = DType::U8, .lanes = 1};
}

vf::Register VectorFunctionEmitter::add(Step step) {
  if (step.result.lanes != 0 && !step.result)
    step.result.index = values++;
  step.origin = code.origin;
  return drafts.emplace_back(Draft{std::move(step)}).step.result;
}

vf::Register VectorFunctionEmitter::copy(Register to, Register from) {
  return add({.name = to.type == DType::I1 ? "pmov" : "vmov", .result = to, .sources = {from}});
}

void VectorFunctionEmitter::set(Value value, Register reg) {
  registers[value] = reg.type == DType::I1 ? reg : retyped(reg, shapeOf(value.getType()).type);
}

uint32_t VectorFunctionEmitter::supply(const Operand &operand) {
  code.append({.opcode = Opcode::Supply, .inputs = {operand}, .target = emitted.code.slots});
  return emitted.code.slots++;
}

void VectorFunctionEmitter::addSource(Step &step, Value value, Register shape) {
  shape.index = vf::absent;
  if (isInRegister(value)) {
    Register source = registerOf(value);
    if (bitWidth(source.type) != bitWidth(shape.type))
      return refuse("has operands of different widths");
    source.type = shape.type;
    if (source.lanes != shape.lanes)
      source = add({.op = vf::Op::Shuffle,
                    .name = "vdups",
                    .result = shape,
                    .sources = {source},
                    .map = {.factor = 0}});
    return step.sources.push_back(source);
  }
  Operand given = scalar.get(value);
  if (bitWidth(given.type) != bitWidth(shape.type))
    given =
        inRegister(scalar.convert(given, shape.type, {.wrap = !isFloat(shape.type)}), shape.type);
  if (step.scalar == vf::absent) {
    step.scalar = supply(given);
    return step.sources.push_back(shape);
  }
  step.sources.push_back(
      add({.name = "vbr", .result = shape, .sources = {shape}, .scalar = supply(given)}));
}

vf::Register VectorFunctionEmitter::registerOf(Value value) {
  const Register shape = shapeOf(value.getType());
  if (isInRegister(value))
    return shape.type == DType::I1 ? maskOf(value, shape.lanes) : registers.lookup(value);
  Step fill{.name = "vbr", .result = shape};
  addSource(fill, value, shape);
  return add(fill);
}

vf::Register VectorFunctionEmitter::fixedMask(Operation *op, unsigned lanes) {
  StringRef pattern = stringifyEnum(cast<VFPgeOp>(op).getPattern());
  int count = llvm::StringSwitch<int>(pattern)
                  .Case("H", lanes / 2)
                  .Case("Q", lanes / 4)
                  .Case("ALLF", 0)
                  .Default(lanes);
  int period = 1;
  if (pattern.consume_front("VL"))
    pattern.getAsInteger(10, count);
  else if (pattern.consume_front("M"))
    pattern.getAsInteger(10, period);
  count = std::min<int>(count, lanes);
  auto [entry, isNew] = fixedMasks.try_emplace({int(lanes), count, period});
  if (isNew) {
    entry->second = add({.op = vf::Op::Mask,
                         .name = "pset",
                         .result = {.lanes = uint16_t(lanes)},
                         .map = {.factor = int16_t(period), .start = int16_t(count)}});
    prologue.push_back(std::move(drafts.back()));
    drafts.pop_back();
  }
  return entry->second;
}

vf::Register VectorFunctionEmitter::maskOf(Value value, unsigned lanes) {
  const Register mask = registers.lookup(value);
  if (shapeOf(value.getType()).lanes < lanes)
    refuse(llvm::formatv("needs a mask of {0} lanes, and has {1}", lanes, value.getType()));
  if (mask.lanes == lanes)
    return mask;
  if (auto fixed = value.getDefiningOp<VFPgeOp>())
    return fixedMask(fixed, lanes);
  return add({.op = vf::Op::Shuffle,
              .name = "pmov",
              .result = {.lanes = uint16_t(lanes)},
              .sources = {mask}});
}

bool VectorFunctionEmitter::emitPredicate(Operation *op) {
  if (!isa<VFPgeOp, VFPltOp, VFPltMOp, VFPregTypeCastOp>(op))
    return false;
  const Value result = op->getResult(0);
  const Register shape = shapeOf(result.getType());
  if (shape.type != DType::I1) {
    refuse("must give a vector of i1");
  } else if (isa<VFPgeOp>(op)) {
    set(result, fixedMask(op, shape.lanes));
  } else if (isa<VFPregTypeCastOp>(op)) {
    // It changes how the hardware lays the lanes out, and not which are set.
    set(result, add({.op = vf::Op::Shuffle,
                     .name = "pmov",
                     .result = shape,
                     .sources = {registerOf(op->getOperand(0))}}));
  } else {
    Reg count = scalar.reg(op->getOperands().back());
    if (isa<VFPltMOp>(op))
      count = code.sub(count, scalar.reg(op->getOperand(0)));
    else
      scalar.set(op->getResult(1), code.sub(count, code.constant(shape.lanes)));
    set(result, add({.op = vf::Op::Mask,
                     .name = op->getName().getStringRef().rsplit('.').second.str(),
                     .result = shape,
                     .scalar = supply(inRegister(count))}));
  }
  return true;
}

bool VectorFunctionEmitter::emitFill(Operation *op) {
  DenseElementsAttr constant;
  if (!isa<VFBroadcastScalarOp, VFBroadcastScalarMaskOp, VFVCIOp>(op) &&
      !matchPattern(op, m_Constant(&constant)))
    return false;
  const Register shape = shapeOf(op->getResult(0).getType());
  Step step{.name = "vbr", .result = shape};
  if (constant) {
    auto bitsAt = [&](size_t lane) {
      return isFloat(shape.type) ? constant.getValues<APFloat>()[lane].bitcastToAPInt()
                                 : constant.getValues<APInt>()[lane];
    };
    step.scalar = supply(inRegister(code.constant(bitsAt(0).getZExtValue()), shape.type));
    if (constant.isSplat()) {
      step.sources = {shape};
    } else {
      const APInt pitch = bitsAt(1) - bitsAt(0);
      bool isEven = bitWidth(shape.type) > 1 && !isFloat(shape.type) && pitch.isSignedIntN(16);
      for (size_t lane = 2; isEven && lane < shape.lanes; ++lane)
        isEven = bitsAt(lane) - bitsAt(lane - 1) == pitch;
      if (!isEven)
        refuse("is a vector that no instruction makes; put it in UB, and load it");
      step.op = vf::Op::Iota;
      step.name = "vci";
      step.map.factor = pitch.getSExtValue();
    }
  } else {
    addSource(step, op->getOperand(0), shape);
  }
  if (auto masked = dyn_cast<VFBroadcastScalarMaskOp>(op)) {
    step.name = "vdups";
    step.mask = maskOf(masked.getMask(), shape.lanes);
  } else if (auto iota = dyn_cast<VFVCIOp>(op)) {
    if (step.scalar == vf::absent)
      refuse("cannot start from a value that the vector function loads");
    step.op = vf::Op::Iota;
    step.name = "vci";
    step.sources.clear();
    step.map.factor = iota.getIncreaseP() == VCIType::INCREASE ? 1 : -1;
  }
  set(op->getResult(0), add(step));
  return true;
}

bool VectorFunctionEmitter::emitShuffle(Operation *op) {
  const bool isBitcast = op->getName().stripDialect() == "bitcast" ||
                         isa<VectorLayoutCastOp, UnrealizedConversionCastOp>(op) ||
                         op->getName().getStringRef() == "vector.shape_cast";
  bool renames = isBitcast && op->getNumOperands() == 1 && op->getNumResults() == 1;
  if (!renames && !isa<VFBroadcastVectorOp, VFInterleaveOp, VFDeInterleaveOp, VFSlideOp,
                       VFSqueezeOp, VFVpackOp, VFVunpackOp>(op))
    return false;
  const Register source = registerOf(op->getOperand(0));
  const Register shape = shapeOf(op->getResult(0).getType());
  const int16_t lanes = source.lanes;
  Step step{.op = vf::Op::Shuffle,
            .name = op->getName().getStringRef().rsplit('.').second.str(),
            .result = shape,
            .sources = {source}};
  if (isBitcast || isa<VFVpackOp, VFVunpackOp>(op)) {
    if (source.bytes() != shape.bytes() || (source.type == DType::I1) != (shape.type == DType::I1))
      refuse("must keep the size of its register");
  } else if (source.type != shape.type) {
    refuse("must keep the type of its elements");
  }
  if (isBitcast) {
    set(op->getResult(0), source);
    return true;
  }

  if (auto broadcast = dyn_cast<VFBroadcastVectorOp>(op)) {
    step.name = "vdup";
    step.map = {.factor = 0, .start = int16_t(broadcast.getLow() ? 0 : lanes - 1)};
    step.mask = maskOf(broadcast.getMask(), shape.lanes);
  } else if (auto squeeze = dyn_cast<VFSqueezeOp>(op)) {
    step.op = vf::Op::Squeeze;
    step.mask = maskOf(squeeze.getMask(), shape.lanes);
  } else if (auto slide = dyn_cast<VFSlideOp>(op)) {
    if (isInRegister(slide.getAmount()))
      refuse("cannot slide by a value that the vector function loads");
    else
      step.scalar = supply(inRegister(scalar.reg(slide.getAmount())));
    step.sources.push_back(registerOf(slide.getSrc2()));
  } else if (isa<VFVpackOp, VFVunpackOp>(op)) {
    // Both move lanes of the narrower type, to or from the half of the register that `part` names.
    const bool packs = isa<VFVpackOp>(op);
    const Register narrow = packs ? shape : source, wide = packs ? source : shape;
    if (bitWidth(wide.type) != 2 * bitWidth(narrow.type))
      refuse(packs ? "must give elements of half the width"
                   : "must give elements of twice the width");
    const int16_t half = cast<IntegerAttr>(op->getAttr("part")).getInt() != 0 ? wide.lanes : 0;
    step.result = retyped(shape, narrow.type);
    step.sources = {retyped(source, narrow.type)};
    step.map = packs ? vf::LaneMap{Kind::Every, 2, 0, int16_t(-2 * half)}
                     : vf::LaneMap{Kind::Spread, 2, 0, half};
  } else {
    step.sources.push_back(registerOf(op->getOperand(1)));
    step.isHalf = true;
    if (shape.lanes != lanes || lanes % 2 != 0)
      refuse("must keep its count of lanes, which must be even");
    for (int16_t half = 0; half < 2; ++half) {
      step.map = isa<VFInterleaveOp>(op)
                     ? vf::LaneMap{Kind::Zip, lanes, 0, int16_t(half * lanes / 2)}
                     : vf::LaneMap{Kind::Every, 2, 0, half};
      set(op->getResult(half), add(step));
    }
    return true;
  }
  set(op->getResult(0), add(step));
  return true;
}
