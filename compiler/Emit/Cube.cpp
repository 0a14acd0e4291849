// Matrix products, and the moves into and out of fractal form.

#include "compiler/Emit/Emitter.h"

#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace foothill;
using namespace foothill::emit;

Operand RoutineEmitter::withRank(Operand view, size_t rank) {
  Reg one = code.constant(1);
  while (view.sizes.size() > rank && view.sizes.front() == one) {
    view.sizes.erase(view.sizes.begin());
    view.strides.erase(view.strides.begin());
  }
  if (view.sizes.size() > rank)
    refuse("has a batch axis, which must first become a loop");
  while (view.sizes.size() < rank) {
    view.sizes.insert(view.sizes.begin(), one);
    view.strides.insert(view.strides.begin(), code.constant(0));
  }
  return view;
}

Operand RoutineEmitter::fractal(Value value, Reg rows, Reg columns) {
  // A plain matrix counts as a single fractal.
  bool isPlain = get(value).sizes.size() < 4;
  Operand view = withRank(get(value), 4);
  if (isPlain) {
    if (view.sizes[1] != code.constant(1))
      refuse("has a batch axis, which must first become a loop");
    view.sizes[2] = code.max(rows, code.constant(1));
    view.sizes[3] = code.max(columns, code.constant(1));
    return view;
  }
  view.sizes[0] = code.ceilDiv(columns, view.sizes[3]);
  view.sizes[1] = code.ceilDiv(rows, view.sizes[2]);
  return view;
}

void RoutineEmitter::withUnitFlag(ArrayAttr modes, ValueRange conditions, Instruction instruction) {
  // Mode i applies if condition i is the first that holds; a lone mode needs no condition.
  std::function<void(size_t)> issueFrom = [&](size_t i) {
    if (!modes || i == modes.size())
      return issueStore(instruction);
    hivm::UNIT_FLAG mode = cast<hivm::UnitFlagAttr>(modes[i]).getUnitFlag();
    Instruction flagged = instruction;
    flagged.modes.unitFlag = mode >= hivm::UNIT_FLAG::ENABLED_WITHOUT_UPDATE;
    flagged.modes.keepsUnitFlag = mode == hivm::UNIT_FLAG::ENABLED_WITHOUT_UPDATE;
    code.ifThen(
        i < conditions.size() ? reg(conditions[i]) : code.constant(1), [&] { issueStore(flagged); },
        [&] { issueFrom(i + 1); });
  };
  issueFrom(0);
}

void RoutineEmitter::emitMmad(hivm::MmadL1Op op) {
  Reg m = reg(op.getRealM());
  Reg k = reg(op.getRealK());
  Reg n = reg(op.getRealN());
  Modes modes{.transposeA = op.getATransposeAttr() != nullptr,
              .transposeB = op.getBTransposeAttr() != nullptr,
              .hf32 = op.getEnable_HF32Attr() != nullptr};
  Operand a = modes.transposeA ? fractal(op.getA(), k, m) : fractal(op.getA(), m, k);
  Operand b = modes.transposeB ? fractal(op.getB(), n, k) : fractal(op.getB(), k, n);
  Operand c = fractal(op.getC(), m, n);
  bool isInL0 = a.space == Space::L0A && b.space == Space::L0B;
  if ((!isInL0 && (a.space != Space::L1 || b.space != Space::L1)) || c.space != Space::L0C)
    return refuse("needs its factors in L1, or in L0A and L0B, and its result in L0C");
  auto isFp8 = [](DType type) { return isFloat(type) && bitWidth(type) == 8; };
  if ((a.type != b.type && !(isFp8(a.type) && isFp8(b.type))) ||
      target.cubeAccumulator(a.type) != c.type || op.getEnable_I4Attr())
    return refuse(llvm::formatv("multiplies {0} by {1} into {2}, which the cube unit of {3} cannot",
                                op.getEnable_I4Attr() ? "i4" : nameOf(a.type), nameOf(b.type),
                                nameOf(c.type), target.name));
  Instruction mmad{
      .opcode = Opcode::Mmad,
      .modes = modes,
      .inputs = {a, b, get(op.getInitCondition()), inRegister(m), inRegister(k), inRegister(n)},
      .outputs = {c}};
  if (Value bias = op.getPerChannelBias()) {
    Operand row = get(bias);
    if (row.sizes.empty())
      return refuse("needs a bias for each column");
    row.sizes = {n};
    row.strides = {row.strides.back()};
    mmad.inputs.push_back(row);
  }

  // The flags between M and MTE1 only guard L0A and L0B, which the instruction hides.
  auto hiddenFlag = [&](size_t position, Opcode opcode, Pipe from, Pipe to) {
    if (position >= op.getSyncRelatedArgs().size())
      return;
    Reg id = reg(op.getSyncRelatedArgs()[position]);
    code.ifThen(code.apply(Function::Ne, DType::I64, {id, code.constant(-1)}),
                [&] { flag(opcode, from, to, id); });
  };
  for (size_t position : {0, 1})
    hiddenFlag(position, Opcode::WaitFlag, Pipe::MTE2, Pipe::MTE1);
  withUnitFlag(op.getUnitFlagModeAttr(), op.getUnitFlagCond(), std::move(mmad));
  for (size_t position : {2, 3})
    hiddenFlag(position, Opcode::SetFlag, Pipe::MTE1, Pipe::MTE2);
}

void RoutineEmitter::emitDualFixpipe(hivm::FixpipeOp op, Instruction half) {
  const Operand &to = half.outputs[0];
  if (to.space != Space::UB || op.getDmaMode() == hivm::FixpipeDMAMode::NZ2DN)
    return refuse("can split only what it moves to UB without transposing it");
  Operand whole = withRank(get(op.getSrc()), 4);
  bool toMatrix = to.sizes.size() == 2;
  Reg rows = toMatrix ? to.sizes[0] : code.mul(to.sizes[1], to.sizes[2]);
  Reg columns = toMatrix ? to.sizes[1] : code.mul(to.sizes[0], to.sizes[3]);
  bool byRows = op.getDualDstMode() == hivm::FixpipeDualDstMode::ROW_SPLIT;
  Reg length = byRows ? rows : columns;
  // The axes of the fractals along the split, and of the elements within one.
  unsigned across = byRows ? 1 : 0, within = byRows ? 2 : 3;
  Operand &from = half.inputs[0];
  if (get(op.getSrc()).sizes.size() >= 4) {
    Reg isWhole = code.equal(code.mod(length, whole.sizes[within]), code.constant(0));
    Reg runsOn =
        code.equal(whole.strides[across], code.mul(whole.sizes[within], whole.strides[within]));
    require(code.apply(Function::Or, DType::I1, {isWhole, runsOn}),
            "a fixpipe cannot split an accumulator within a fractal");
    Reg tile = code.select(isWhole, whole.sizes[within], length);
    from.sizes[across] = code.select(isWhole, code.floorDiv(length, tile), code.constant(1));
    from.sizes[within] = tile;
    from.sizes[1 - across] = code.ceilDiv(byRows ? columns : rows, from.sizes[5 - within]);
  }
  half.modes.dual = true;
  withUnitFlag(op.getUnitFlagModeAttr(), op.getUnitFlagCond(), half);
  Reg step =
      get(op.getSrc()).sizes.size() < 4
          ? code.mul(length, whole.strides[within])
          : code.add(code.mul(code.floorDiv(length, whole.sizes[within]), whole.strides[across]),
                     code.mul(code.mod(length, whole.sizes[within]), whole.strides[within]));
  from.offset = code.add(from.offset, step);
  half.modes.subBlock = 1;
  withUnitFlag(op.getUnitFlagModeAttr(), op.getUnitFlagCond(), half);
}

void RoutineEmitter::emitFixpipe(hivm::FixpipeOp op) {
  hivm::FixpipePreReluMode relu = op.getPreRelu();
  if (relu > hivm::FixpipePreReluMode::NORMAL_RELU)
    return refuse("has no slope for its " + stringifyEnum(relu));
  Operand from;
  Operand to = get(op.getDst());
  if (op.getDmaMode() == hivm::FixpipeDMAMode::NZ2NZ && to.sizes.size() >= 4) {
    from = withRank(get(op.getSrc()), 4);
    to = withRank(to, 4);
  } else {
    if (op.getDmaMode() == hivm::FixpipeDMAMode::NZ2NZ && get(op.getSrc()).sizes.size() >= 4)
      return refuse("keeps the fractal form, but its destination is a matrix");
    to = withRank(to, 2);
    if (op.getDmaMode() == hivm::FixpipeDMAMode::NZ2DN && !refused)
      to = permuted(to, {1, 0});
    from = fractal(op.getSrc(), to.sizes[0], to.sizes[1]);
  }
  if (from.space != Space::L0C)
    return refuse("needs its source in L0C");
  Instruction fixpipe{.opcode = Opcode::Fixpipe,
                      .modes = {.relu = relu == hivm::FixpipePreReluMode::NORMAL_RELU},
                      .inputs = {from},
                      .outputs = {to}};
  if (Value scale = op.getQuantScale())
    fixpipe.inputs.push_back(get(scale));
  if (op.getDualDstMode() != hivm::FixpipeDualDstMode::NO_DUAL)
    return emitDualFixpipe(op, std::move(fixpipe));
  if (to.space == Space::UB)
    fixpipe.modes.subBlock = static_cast<uint8_t>(op.getSubBlockIdx());
  withUnitFlag(op.getUnitFlagModeAttr(), op.getUnitFlagCond(), std::move(fixpipe));
}

bool RoutineEmitter::emitCube(Operation *op) {
  if (auto mmad = dyn_cast<hivm::MmadL1Op>(op)) {
    emitMmad(mmad);
  } else if (auto fixpipe = dyn_cast<hivm::FixpipeOp>(op)) {
    emitFixpipe(fixpipe);
  } else if (auto load = dyn_cast<hivm::ND2NZOp>(op)) {
    if (load.getInitOutBuffer())
      fillBuffer(load.getDst(), load.getPadValue(), load.getInitCondition());
    Operand matrix = withRank(get(load.getSrc()), 2);
    issue({.opcode = Opcode::Nd2Nz,
           .inputs = {matrix},
           .outputs = {fractal(load.getDst(), matrix.sizes[0], matrix.sizes[1])}});
  } else if (isa<hivm::NZ2NDOp, hivm::L12UBOp>(op)) {
    Operand matrix = withRank(get(op->getOperand(1)), 2);
    issueStore({.opcode = Opcode::Nz2Nd,
                .inputs = {fractal(op->getOperand(0), matrix.sizes[0], matrix.sizes[1])},
                .outputs = {matrix}});
  } else {
    return false;
  }
  return true;
}
