// A vector function's loads, stores and barriers.

#include "compiler/Dialect/AVE/AVE.h"
#include "compiler/Emit/VF/Emitter.h"
#include "simulator/program/VectorSteps.h"

#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::hivmave;
using namespace foothill;
using namespace foothill::emit;
using Kind = vf::LaneMap::Kind;

namespace {

/// A distribution's name, as "UNPK" and 16 for UNPK_B16.
struct Distribution {
  Distribution(StringRef name, DType element) : bits(bitWidth(element)) {
    auto [head, width] = name.split("_B");
    kind = head;
    width.getAsInteger(10, bits);
  }

  StringRef kind;
  unsigned bits;
};

/// Pairs each `ratio`-th lane of `bits` with an element of memory. A register of such elements that
/// is too short for that is one whose layout is left open, and its lanes are the elements.
std::optional<vf::LaneMap> sparse(vf::Register &reg, unsigned bits, int16_t ratio) {
  if (bits < 8 || (bitWidth(reg.type) != bits && bitWidth(reg.type) != bits * ratio))
    return std::nullopt;
  if (bitWidth(reg.type) == bits && reg.bytes() * ratio <= vf::registerBytes)
    return vf::LaneMap();
  reg = retyped(reg, unsignedOfWidth(bits));
  return vf::LaneMap{Kind::Spread, ratio};
}

int16_t lanesOfBlock(DType type) { return blockBits / bitWidth(type); }

} // namespace

vf::Step VectorFunctionEmitter::access(vf::Op op, const char *name, Value base,
                                       ValueRange indices) {
  Step step{.op = op, .name = name};
  if (indices.size() != cast<MemRefType>(base.getType()).getRank())
    refuse("needs an index for each axis");
  const Operand element = scalar.element(base, indices);
  const std::optional<int64_t> argument = code.constantIn(element.buffer);
  if (!argument)
    refuse("must reach one argument of the vector function, whatever the path");
  llvm::SetVector<unsigned> &views = step.reads() ? emitted.reads : emitted.writes;
  views.insert(argument.value_or(0));
  step.view = llvm::find(views, argument.value_or(0)) - views.begin();
  const Reg place = code.add(code.mul(element.offset, code.constant(bitWidth(element.type))),
                             code.mul(element.value, code.constant(8)));
  step.scalar = supply(inRegister(place));
  step.unaligned = (op == vf::Op::Load || op == vf::Op::Store) &&
                   (scalar.current->hasAttr("ave.unaligned_ub_access") ||
                    isa<VFUnalignedMaskedStoreOp>(scalar.current));
  return step;
}

void VectorFunctionEmitter::emitLoad(Operation *op) {
  auto load = cast<VFLoadOp>(op);
  Register shape = shapeOf(load.getRes().getType());
  const StringRef spelling = stringifyEnum(load.getPattern());
  const auto [kind, bits] = Distribution(spelling, shape.type);
  const bool isPair = kind == "DINTLV";
  std::optional<vf::LaneMap> map;
  if (kind.starts_with("UNPK"))
    map = sparse(shape, bits, kind == "UNPK" ? 2 : 4);
  else if (bits == bitWidth(shape.type) || shape.type == DType::I1)
    map = llvm::StringSwitch<std::optional<vf::LaneMap>>(kind)
              .Case("NORM", vf::LaneMap())
              .Case("BRC", vf::LaneMap{.factor = 0})
              .Cases("DS", "DINTLV", vf::LaneMap{.factor = 2})
              .Case("US", vf::LaneMap{Kind::Repeat, 2})
              .Case("E2B", vf::LaneMap{Kind::Repeat, lanesOfBlock(shape.type)})
              .Case("BLK", vf::LaneMap{Kind::Cycle, lanesOfBlock(shape.type)})
              .Default(std::nullopt);
  if (!map || (load.getRes1() && (!isPair || load.getRes1().getType() != load.getRes().getType())))
    return refuse(llvm::formatv("cannot load {0} by {1}", load.getRes().getType(), spelling));
  for (OpResult result : op->getResults()) {
    Step step = access(vf::Op::Load, shape.type == DType::I1 ? "plds" : "vld", load.getBase(),
                       load.getIndices());
    step.result = shape;
    step.map = *map;
    step.map.start = result.getResultNumber();
    step.unaligned &= kind != "BRC";
    set(result, add(step));
  }
}

void VectorFunctionEmitter::emitStore(Operation *op) {
  const ValueRange operands = op->getOperands();
  const Value mask = operands[operands.size() - 2];
  const bool isStrided = isa<VFStoreWithStrideOp>(op);
  Register value = registerOf(operands.back());
  auto store = dyn_cast<VFMaskedStoreOp>(op);
  const StringRef spelling = store ? stringifyEnum(store.getPattern()) : "NORM";
  const auto [kind, bits] = Distribution(spelling, value.type);

  Step step = access(vf::Op::Store, value.type == DType::I1 ? "psts" : "vst", operands[0],
                     operands.drop_front().drop_back(2 + isStrided));
  std::optional<vf::LaneMap> map;
  unsigned maskLanes = value.lanes;
  if (isStrided) {
    step.name = "vsstb";
    step.stride = supply(scalar.get(operands[operands.size() - 3]));
    map = {Kind::Blocks, lanesOfBlock(value.type)};
  } else if (kind.starts_with("PK")) {
    const int16_t ratio = kind == "PK" ? 2 : 4;
    map = sparse(value, bits / ratio, ratio);
    if (map != vf::LaneMap() && shapeOf(mask.getType()).lanes < maskLanes)
      maskLanes /= ratio;
  } else if (bits == bitWidth(value.type) || value.type == DType::I1) {
    if (kind == "NORM" || kind == "ONEPT")
      map = kind == "NORM" ? vf::LaneMap() : vf::LaneMap{Kind::Spread, int16_t(value.lanes)};
  }
  if (!map)
    return refuse(llvm::formatv("cannot store {0} by {1}", operands.back().getType(), spelling));
  step.map = *map;
  step.sources = {value};
  // The store of one element does not look at its mask.
  if (kind == "ONEPT")
    step.unaligned = false;
  else
    step.mask = maskOf(mask, maskLanes);
  add(step);
}

void VectorFunctionEmitter::emitIndexed(Step step, Value indices, Value mask) {
  const Register index = registerOf(indices);
  step.sources.insert(step.sources.begin(), index);
  const Register subject = vf::subjectOf(step);
  // Bytes go by indices of 16 bits, and so only those of the even lanes do.
  const bool isSparse = 2 * index.lanes == subject.lanes && index.bytes() == subject.bytes();
  if (isFloat(index.type) || index.type == DType::I1 || (index.lanes != subject.lanes && !isSparse))
    return refuse("needs an integer index for each lane");
  if (isSparse)
    step.map = {Kind::Spread, 2};
  step.mask =
      maskOf(mask, shapeOf(mask.getType()).lanes < subject.lanes ? index.lanes : subject.lanes);
  if (const Register result = add(step))
    set(scalar.current->getResult(0), result);
}

bool VectorFunctionEmitter::emitAccess(Operation *op) {
  bool handled = true;
  llvm::TypeSwitch<Operation *>(op)
      .Case([&](VFLoadOp) { emitLoad(op); })
      .Case<VFMaskedStoreOp, VFUnalignedMaskedStoreOp, VFStoreWithStrideOp>(
          [&](auto) { emitStore(op); })
      .Case([&](VFLoadWithStrideOp load) {
        Step step = access(vf::Op::Load, "vsldb", load.getBase(), load.getIndices());
        step.result = shapeOf(load.getType());
        step.stride = supply(scalar.get(load.getStride()));
        step.map = {Kind::Blocks, lanesOfBlock(step.result.type)};
        step.mask = maskOf(load.getMask(), step.result.lanes);
        set(load, add(step));
      })
      .Case([&](VFGatherOp gather) {
        Step step = access(vf::Op::Gather, "vgather2", gather.getBase(), gather.getIndices());
        step.result = shapeOf(gather.getType());
        emitIndexed(step, gather.getIndexVec(), gather.getMask());
      })
      .Case([&](VFScatterOp scatter) {
        Step step = access(vf::Op::Scatter, "vscatter", scatter.getBase(), scatter.getIndices());
        step.sources = {registerOf(scatter.getVal())};
        emitIndexed(step, scatter.getIndexVec(), scatter.getMask());
      })
      .Case([&](memref::LoadOp load) {
        Step step = access(vf::Op::Load, "vld", load.getMemref(), load.getIndices());
        step.result = shapeOf(load.getType());
        step.isScalar = true;
        set(load, add(step));
      })
      .Case([&](memref::StoreOp store) {
        Step step = access(vf::Op::Store, "vst", store.getMemref(), store.getIndices());
        step.sources = {registerOf(store.getValue())};
        step.isScalar = true;
        add(step);
      })
      .Case([&](VFMemBarOp barrier) {
        APInt kind;
        if (!matchPattern(barrier.getSrc(), m_ConstantInt(&kind)) ||
            kind.uge(std::size(vf::barrierNames)))
          return refuse("needs a constant from 0 to 15 for its kind");
        add({.op = vf::Op::Barrier, .barrier = static_cast<uint8_t>(kind.getZExtValue())});
      })
      .Default([&](Operation *) { handled = false; });
  return handled;
}
