// The vector unit's ops.

#include "compiler/Dialect/HIVM/Instructions.h"
#include "compiler/Emit/Emitter.h"

#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace foothill;
using namespace foothill::emit;

void RoutineEmitter::issueVector(Opcode opcode, Modes modes, Operands inputs, Operands outputs) {
  for (const Operand &operand : llvm::concat<Operand>(inputs, outputs))
    if (operand.isView() && operand.space != Space::UB)
      return refuse(llvm::formatv("has an operand in {0}, but the vector unit only reaches UB",
                                  nameOf(operand.space)));
  DType from = inputs.front().type;
  DType to = outputs.front().type;
  DType data = opcode == Opcode::Arange || modes.function == Function::Select ? to : from;
  if (modes.function == Function::Convert) {
    if (!target.hasConversion(from, to, modes.rounding))
      return refuse(llvm::formatv("converts {0} to {1} by {2}, which {3} cannot do in one step",
                                  nameOf(from), nameOf(to), nameOf(modes.rounding), target.name));
  } else if (opcode != Opcode::Move && !target.hasVectorOp(opcode, modes.function, data)) {
    return refuse(llvm::formatv("has no instruction for {0} on {1}", nameOf(data), target.name));
  }
  issue({.opcode = opcode,
         .modes = modes,
         .inputs = std::move(inputs),
         .outputs = std::move(outputs)});
}

Operand RoutineEmitter::broadcast(Operand input, const Operand &output, ArrayRef<int64_t> axes) {
  if (!input.isView() || input.sizes.size() != output.sizes.size())
    return input;
  Reg one = code.constant(1);
  for (auto [axis, size, stride] : llvm::enumerate(input.sizes, input.strides)) {
    if (size != output.sizes[axis] && (size == one || llvm::is_contained(axes, int64_t(axis))))
      stride = code.select(code.equal(size, one), code.constant(0), stride);
    size = output.sizes[axis];
  }
  return input;
}

void RoutineEmitter::emitElementwise(Operation *op) {
  auto elementwise = cast<hivm::ElementwiseOpInterface>(op);
  auto [opcode, function, isUnsigned] = *hivm::instructionOf(op);
  Operands outputs;
  for (Value destination : elementwise.getDst())
    outputs.push_back(readAs(get(destination), isUnsigned));
  Operands inputs;
  for (Value source : elementwise.getSrc()) {
    Operand input = readAs(get(source), isUnsigned);
    if (input.sizes.size() == elementwise.getTranspose().size())
      input = permuted(input, elementwise.getTranspose());
    inputs.push_back(broadcast(input, outputs[0], elementwise.getBroadcast()));
  }

  Modes modes{.function = function};
  if (auto cast = dyn_cast<hivm::VCastOp>(op); cast && function == Function::Convert) {
    modes.rounding = hivm::toRounding(cast.getRoundMode());
    modes.wrap = cast.getRoundMode() == hivm::RoundMode::TRUNCWITHOVERFLOW;
    // What is widened from an unsigned source fits either way.
    if (!isFloat(inputs[0].type) && bitWidth(outputs[0].type) > bitWidth(inputs[0].type) &&
        !target.hasConversion(inputs[0].type, outputs[0].type, modes.rounding))
      outputs[0] = get(cast.getDst()[0]);
  }
  if (function == Function::Copy)
    return issueVector(Opcode::Move, {}, inputs, outputs);
  if (function == Function::MulHigh && outputs.size() == 2)
    return emitWideProduct(inputs, outputs);
  issueVector(opcode, modes, inputs, outputs);
}

void RoutineEmitter::emitWideProduct(const Operands &inputs, const Operands &halves) {
  issueVector(Opcode::Elementwise, {.function = Function::MulHigh}, inputs, {halves[1]});
  // The two halves are one op to the synchronisation around them, and may share its scratch.
  if (!target.sync.ordersItself[static_cast<size_t>(Pipe::V)])
    barrier(Pipe::V);
  issue({.opcode = Opcode::Elementwise,
         .modes = {.function = Function::Mul},
         .inputs = inputs,
         .outputs = {halves[0]}});
}

bool RoutineEmitter::emitRearrangement(Operation *op) {
  Operands inputs;
  Operands outputs;
  auto move = [&](Operand from, Operand to) {
    inputs.push_back(std::move(from));
    outputs.push_back(std::move(to));
  };
  auto channel = [&](Value whole, Value part, int64_t number, int64_t channels) {
    return slice(get(whole), get(whole).sizes.size() - 1, code.constant(number),
                 get(part).sizes.back(), channels);
  };
  llvm::TypeSwitch<Operation *>(op)
      .Case([&](hivm::VBrcOp fill) {
        const Operand &to = get(fill.getDst());
        move(broadcast(fillValue(fill.getSrc(), to), to, fill.getBroadcastDims()), to);
      })
      .Case([&](hivm::VTransposeOp transpose) {
        move(permuted(get(transpose.getSrc()), transpose.getPermutation()),
             get(transpose.getDst()));
      })
      .Case([&](hivm::VFlipOp flip) {
        const Operand &from = get(flip.getSrc());
        unsigned axis = axisOf(flip.getFlipAxisAttr().getInt(), from);
        Reg size = from.sizes[axis];
        move(slice(from, axis, code.sub(size, code.constant(1)), size, -1), get(flip.getDst()));
      })
      .Case([&](hivm::VInterleaveOp interleave) {
        for (auto [number, part] : llvm::enumerate(interleave.getSrc()))
          move(get(part), channel(interleave.getDst(), part, int64_t(number),
                                  std::ssize(interleave.getSrc())));
      })
      .Case([&](hivm::VDeinterleaveOp split) {
        int64_t number = split.getIndexMode() == hivm::DeinterleaveMode::CHANNEL_1;
        for (Value part : split.getDst())
          move(channel(split.getSrc(), part, number++, int64_t(split.getChannelNum())), get(part));
      })
      .Case([&](hivm::VConcatOp concat) {
        const Operand &to = get(concat.getDst());
        unsigned axis = axisOf(concat.getDimAttr().getInt(), to);
        Reg first = code.constant(0);
        for (const Operand &part : get(concat.getSrc())) {
          move(part, slice(to, axis, first, part.sizes[axis]));
          first = code.add(first, part.sizes[axis]);
        }
      })
      .Case([&](hivm::VPadOp pad) {
        const Operand &from = get(pad.getSrc());
        Operand rest = get(pad.getDst());
        Operand value = fillValue(pad.getPadValue(), rest);
        Builder builder(op);
        std::vector<Reg> lows = regs(getMixedValues(pad.getStaticLow(), pad.getLow(), builder));
        for (auto [axis, low, size] : llvm::enumerate(lows, from.sizes)) {
          Reg end = code.add(low, size);
          for (auto [first, count] :
               {std::pair(code.constant(0), low), {end, code.sub(rest.sizes[axis], end)}})
            if (code.constantIn(count) != 0)
              move(value, slice(rest, axis, first, count));
          rest = slice(rest, axis, low, size);
        }
        move(from, rest);
      });
  if (inputs.empty())
    return false;
  if (outputs[0].space == Space::L1 && !inputs[0].isView())
    issue({.opcode = Opcode::Move, .inputs = inputs, .outputs = outputs});
  else
    issueVector(Opcode::Move, {}, inputs, outputs);
  return true;
}

uint8_t emit::axisOf(int64_t axis, const Operand &view) {
  return axis < 0 ? axis + view.sizes.size() : axis;
}

bool RoutineEmitter::emitVector(Operation *op) {
  if (auto product = dyn_cast<hivm::VMulextendedOp>(op)) {
    if (product.getSrc().size() != 2 || product.getDst().size() != 2)
      return false;
    emitWideProduct(get(product.getSrc()), get(product.getDst()));
    return true;
  }
  std::optional<hivm::InstructionKind> kind = hivm::instructionOf(op);
  if (!kind)
    return false;
  Modes modes{.function = kind->function};
  Operands outputs;
  if (auto destinations = dyn_cast<DestinationStyleOpInterface>(op))
    outputs = get(destinations.getDpsInits());
  return llvm::TypeSwitch<Operation *, bool>(op)
      .Case([&](hivm::ElementwiseOpInterface) {
        emitElementwise(op);
        return true;
      })
      .Case([&](hivm::VReduceOp reduce) {
        Operands inputs = {readAs(get(reduce.getSrc()), kind->isUnsigned)};
        if (reduce.getIndices())
          inputs.push_back(get(reduce.getIndices()));
        outputs[0] = readAs(outputs[0], kind->isUnsigned);
        modes.reverse = reduce.isWithIndex() && reduce.takesLast();
        issueVector(Opcode::Reduce, modes, inputs, outputs);
        return true;
      })
      .Case<hivm::VCumsumOp, hivm::VCumprodOp, hivm::VCummaxOp, hivm::VCumminOp>([&](auto scan) {
        auto propagates = op->getAttrOfType<BoolAttr>("propagate_nan");
        if (scan.getCumDims().size() != 1)
          refuse("scans along more than one axis");
        if (propagates && !propagates.getValue() && isFloat(outputs[0].type))
          refuse("skips NaNs, which the vector unit cannot");
        modes.axis = refused ? 0 : axisOf(scan.getCumDims()[0], outputs[0]);
        modes.reverse = scan.getReverse();
        issueVector(Opcode::Scan, modes, {get(scan.getSrc())}, outputs);
        return true;
      })
      .Case([&](hivm::VSortOp sort) {
        modes.axis = axisOf(static_cast<int64_t>(sort.getSortAxis()), outputs[0]);
        modes.reverse = sort.getDescending();
        issueVector(Opcode::Sort, modes, {get(sort.getSrc())}, outputs);
        return true;
      })
      .Case([&](hivm::VGatherOp gather) {
        modes.axis = axisOf(static_cast<int64_t>(gather.getGatherAxis().value_or(-1)), outputs[0]);
        issueVector(Opcode::Gather, modes, {get(gather.getSrc()), get(gather.getIndices())},
                    outputs);
        return true;
      })
      .Case([&](hivm::VArangeOp range) {
        Operands inputs = get(range.getStrides());
        inputs.insert(inputs.begin(),
                      inRegister(range.getOffset() ? reg(range.getOffset()) : code.constant(0)));
        issueVector(Opcode::Arange, modes, inputs, outputs);
        return true;
      })
      .Default([&](Operation *) { return emitRearrangement(op); });
}
