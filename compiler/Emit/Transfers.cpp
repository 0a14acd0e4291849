// Loads, stores and copies, with their padding and atomic modes.

#include "compiler/Dialect/HIVM/Instructions.h"
#include "compiler/Emit/Emitter.h"

#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace foothill;
using namespace foothill::emit;

void RoutineEmitter::issue(Instruction instruction) {
  if (refused)
    return;
  if (code.core() == CoreKind::Host)
    return refuse("cannot run on the host");
  Space from = instruction.inputs.front().space;
  Space to = instruction.outputs.front().space;
  std::optional<PipeUse> pipes = pipesOf(instruction.opcode, from, to);
  if (!pipes || (unitOf(instruction.opcode) == Unit::Mover && from != Space::Register &&
                 from != to && !target.hasPath(from, to)))
    return refuse(llvm::formatv("moves data from {0} to {1}, between which {2} has no path",
                                nameOf(from), nameOf(to), target.name));
  bool onVectorCore = code.core() == CoreKind::Vector;
  Space foreign = onVectorCore ? Space::L1 : Space::UB;
  if (!target.hasPipe(code.core(), pipes->write) || (from == Space::GM && to == foreign) ||
      (from == foreign && to == Space::GM))
    return refuse(llvm::formatv("cannot run on a {0} core", nameOf(code.core())));
  if (hivm::runsInThread(current))
    return refuse("cannot run in a thread, which has only scalar ops, loads and stores");
  if (auto named = current->getAttrOfType<IntegerAttr>(hivm::subBlockAttrName)) {
    if (onVectorCore || to != Space::UB || named.getValue().uge(target.vectorCoresPerBlock()))
      return refuse("must write UB from the cube core, and name one of the block's vector cores, "
                    "to have a " +
                    hivm::subBlockAttrName);
    instruction.modes.subBlock = named.getValue().getZExtValue();
  }
  instruction.modes.bypassL2 = current->hasAttr("foothill.bypass_l2");
  if (auto scratching = dyn_cast<hivm::ScratchOpInterface>(current))
    if (Value scratch = scratching.getTempBuffer())
      instruction.scratch.push_back(get(scratch));
  code.append(std::move(instruction));
}

void RoutineEmitter::setAtomic(Instruction &instruction, hivm::AtomicKind kind) {
  if (kind == hivm::AtomicKind::NONE)
    return;
  std::optional<Function> function = hivm::functionOf(kind);
  if (!function)
    return refuse("has the atomic kind " + stringifyEnum(kind) + ", which no DMA engine has");
  instruction.modes.atomic = true;
  instruction.modes.function = *function;
  bool isUnsigned = kind == hivm::AtomicKind::UMAX || kind == hivm::AtomicKind::UMIN;
  instruction.inputs[0] = readAs(instruction.inputs[0], isUnsigned);
  instruction.outputs[0] = readAs(instruction.outputs[0], isUnsigned);
}

void RoutineEmitter::issueStore(Instruction instruction) {
  if (atomicKinds.empty() || instruction.modes.atomic || instruction.outputs[0].space != Space::GM)
    return issue(std::move(instruction));
  Reg inForce = code.variable();
  code.assign(inForce, atomicKind);
  for (hivm::AtomicKind kind : atomicKinds)
    code.ifThen(code.equal(inForce, code.constant(static_cast<int64_t>(kind))), [&] {
      Instruction combining = instruction;
      setAtomic(combining, kind);
      issue(std::move(combining));
    });
}

Instruction RoutineEmitter::moveOf(Value source, Value destination) {
  Operand from = get(source);
  Operand to = get(destination);
  if (from.sizes.size() != to.sizes.size() || bitWidth(from.type) != bitWidth(to.type))
    refuse("needs operands of one rank and one element type");
  // The engine takes its extents from the source.
  to.sizes = from.sizes;
  return {.opcode = Opcode::Move, .inputs = {from}, .outputs = {to}};
}

void RoutineEmitter::addPadding(Instruction &move, const Operand &value, Reg left,
                                std::optional<Reg> right) {
  const Operand rows = move.outputs.front();
  if (rows.sizes.empty())
    return;
  unsigned last = rows.sizes.size() - 1;
  Reg zero = code.constant(0);
  Reg length = rows.sizes[last];
  Reg block = code.constant(blockBytes * 8 / bitsPerElement(rows));
  Reg tail = right ? *right : code.mod(code.sub(zero, code.add(rows.offset, length)), block);
  // Only rows that are dense, and that each start a new block, are moved block by block.
  Reg pads =
      code.select(code.equal(length, zero), zero, code.equal(rows.strides[last], code.constant(1)));
  for (unsigned axis = 0; axis < last && !right; ++axis)
    tail = code.select(code.equal(code.mod(rows.strides[axis], block), zero), tail,
                       code.select(code.equal(rows.sizes[axis], code.constant(1)), tail, zero));
  for (auto [first, count] : {std::pair(code.sub(zero, left), left), {length, tail}}) {
    Reg padded = code.mul(count, pads);
    if (padded == zero)
      continue;
    move.outputs.push_back(slice(rows, last, first, padded));
    move.inputs.push_back(value.isView() ? slice(value, last, zero, padded, 0) : value);
  }
}

void RoutineEmitter::fillBuffer(Value view, Value value, Value condition) {
  if (!value)
    return refuse("has no value to initialise its buffer with");
  Operand whole = get(view);
  whole.offset = code.constant(0);
  whole.sizes = {
      code.floorDiv(code.mul(whole.bytes, code.constant(8)), code.constant(bitsPerElement(whole)))};
  whole.strides = {code.constant(1)};
  auto handOver = [&](Pipe from, Pipe to) {
    // The last id of each pair belongs to the device library, which this stands for.
    Reg id = code.constant(target.sync.flagIds - 1);
    flag(Opcode::SetFlag, from, to, id);
    flag(Opcode::WaitFlag, from, to, id);
  };
  code.ifThen(condition ? reg(condition) : code.constant(1), [&] {
    bool onVectorPipe = whole.space == Space::UB;
    if (onVectorPipe)
      handOver(Pipe::MTE2, Pipe::V);
    issue({.opcode = Opcode::Move, .inputs = {fillValue(value, whole)}, .outputs = {whole}});
    if (onVectorPipe)
      handOver(Pipe::V, Pipe::MTE2);
    else
      barrier(Pipe::MTE2);
  });
}

Operand RoutineEmitter::fillValue(Value value, const Operand &destination) {
  const Operand &given = get(value);
  if (given.isView() || given.type == destination.type)
    return given;
  return inRegister(convert(given, destination.type, {.wrap = !isFloat(destination.type)}),
                    destination.type);
}

template <typename Op>
void RoutineEmitter::emitPaddedMove(Op op, Value left, Value right) {
  Instruction move = moveOf(op.getSrc(), op.getDst());
  hivm::PadMode mode =
      op.getPadModeAttr() ? op.getPadModeAttr().getPadmode() : hivm::PadMode::PadNull;
  if (mode == hivm::PadMode::PadValue && !op.getPadValue())
    refuse("has no value to pad with");
  if (mode != hivm::PadMode::PadNull && !refused)
    addPadding(move,
               mode == hivm::PadMode::PadValue ? fillValue(op.getPadValue(), move.outputs[0])
                                               : move.inputs[0],
               left ? reg(left) : code.constant(0),
               right ? std::optional(reg(right)) : std::nullopt);
  issueStore(std::move(move));
}

bool RoutineEmitter::emitTransfer(Operation *op) {
  if (auto load = dyn_cast<hivm::LoadOp>(op)) {
    if (load.getInitOutBuffer())
      fillBuffer(load.getDst(), load.getPadValue(), load.getInitCondition());
    emitPaddedMove(load, load.getLeftPaddingNum(), load.getRightPaddingNum());
  } else if (auto copy = dyn_cast<hivm::CopyOp>(op)) {
    emitPaddedMove(copy, nullptr, nullptr);
  } else if (auto store = dyn_cast<hivm::StoreOp>(op)) {
    Instruction move = moveOf(store.getSrc(), store.getDst());
    setAtomic(move, store.getAtomicKind().value_or(hivm::AtomicKind::NONE));
    issueStore(std::move(move));
  } else if (auto plain = dyn_cast<memref::CopyOp>(op)) {
    issueStore(moveOf(plain.getSource(), plain.getTarget()));
  } else if (auto mode = dyn_cast<hivm::SetAtomicOp>(op)) {
    code.assign(atomicKind, code.constant(static_cast<int64_t>(mode.getKind())));
  } else {
    return false;
  }
  return true;
}
