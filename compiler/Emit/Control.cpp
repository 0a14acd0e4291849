// Walks the IR, and carries values through loops, branches and calls.

#include "compiler/Dialect/Scope/Scope.h"
#include "compiler/Emit/Emitter.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace foothill;
using namespace foothill::emit;

void RoutineEmitter::refuse(const Twine &reason) {
  if (!std::exchange(refused, true))
    emitError(current->getLoc()) << "'" << current->getName() << "' " << reason;
}

void RoutineEmitter::enter(Operation *op) {
  current = op;
  code.origin = shared.originOf(op);
}

bool RoutineEmitter::admits(Type type) {
  auto memref = dyn_cast<MemRefType>(type);
  if (isa<TensorType>(type))
    refuse("works on tensors, which must be bufferized before they can run: `foothill run` "
           "compiles such a kernel, and `foothill compile --emit=hivm` writes it out");
  else if (!dtypeOf(type) || isa<VectorType>(type) || (memref && !isStrided(memref)))
    refuse(llvm::formatv("uses the type {0}, which the chip lacks", type));
  else if (memref && memref.getRank() > maxRank)
    refuse("has an operand of more than " + Twine(maxRank) + " axes");
  return !refused;
}

RoutineEmitter::Operands RoutineEmitter::get(ValueRange range) const {
  Operands operands;
  for (Value value : range)
    operands.push_back(get(value));
  return operands;
}

Reg RoutineEmitter::reg(OpFoldResult number) {
  if (auto value = dyn_cast<Value>(number))
    return get(value).value;
  return code.constant(*getConstantIntValue(number));
}

std::vector<Reg> RoutineEmitter::regs(ArrayRef<OpFoldResult> numbers) {
  std::vector<Reg> result;
  for (OpFoldResult number : numbers)
    result.push_back(reg(number));
  return result;
}

void RoutineEmitter::set(Value value, Reg reg) {
  set(value, inRegister(reg, *dtypeOf(value.getType())));
}

void RoutineEmitter::set(ValueRange range, const Operands &operands) {
  for (auto [value, operand] : llvm::zip(range, operands))
    set(value, operand);
}

RoutineEmitter::Operands RoutineEmitter::emitBlock(Block &block) {
  Operation *owner = current;
  for (Operation &op : block.without_terminator())
    if (!refused)
      emitOp(&op);
  enter(owner);
  return refused ? Operands() : get(block.getTerminator()->getOperands());
}

RoutineEmitter::Operands RoutineEmitter::emitBody(func::FuncOp function,
                                                  const Operands &arguments) {
  if (!function.getBody().hasOneBlock())
    refuse("needs @" + function.getName() + " to have a body, with structured control flow");
  if (llvm::is_contained(callStack, function))
    refuse("is recursive");
  if (refused)
    return {};
  callStack.push_back(function);
  set(function.getArguments(), arguments);
  Operands results = emitBlock(function.front());
  callStack.pop_back();
  return results;
}

void RoutineEmitter::emitOp(Operation *op) {
  if (op->getName().getDialectNamespace() == "annotation")
    return;
  enter(op);
  auto admitted = [&](Type type) { return admits(type); };
  if (!llvm::all_of(op->getOperandTypes(), admitted) ||
      !llvm::all_of(op->getResultTypes(), admitted))
    return;
  if (!emitScalar(op) && !emitControl(op) && !emitView(op) && !emitAllocation(op) &&
      !emitProvidedMemory(op) && !emitSync(op) && !emitTransfer(op) && !emitCube(op) &&
      !emitVector(op))
    refuse("has no instruction on " + target.name);
}

Operand RoutineEmitter::placeholder(Type type, function_ref<Reg()> make) {
  if (!admits(type))
    return {};
  Operand operand = inRegister(make(), *dtypeOf(type));
  if (!isa<BaseMemRefType>(type))
    return operand;
  operand.space = spaceOf(type);
  operand.buffer = make();
  operand.bytes = make();
  operand.offset = code.constant(0);
  auto memref = dyn_cast<MemRefType>(type);
  if (!memref)
    return operand;
  auto part = [&](int64_t known) {
    return ShapedType::isDynamic(known) ? make() : code.constant(known);
  };
  auto [strides, offset] = getStridesAndOffset(memref);
  operand.offset = part(offset);
  llvm::transform(memref.getShape(), std::back_inserter(operand.sizes), part);
  llvm::transform(strides, std::back_inserter(operand.strides), part);
  return operand;
}

std::vector<Reg> RoutineEmitter::openParts(TypeRange types, const Operands &operands) {
  std::vector<Reg> parts;
  for (auto [type, operand] : llvm::zip(types, operands)) {
    parts.push_back(operand.value);
    if (!isa<BaseMemRefType>(type))
      continue;
    if (operand.space != spaceOf(type))
      refuse(llvm::formatv("passes a buffer in {0} as {1}", nameOf(operand.space), type));
    parts.insert(parts.end(), {operand.buffer, operand.bytes});
    auto memref = dyn_cast<MemRefType>(type);
    if (!memref)
      continue;
    auto [strides, offset] = getStridesAndOffset(memref);
    auto add = [&](ArrayRef<int64_t> known, ArrayRef<Reg> registers) {
      for (auto [number, reg] : llvm::zip(known, registers))
        if (ShapedType::isDynamic(number))
          parts.push_back(reg);
    };
    add(offset, operand.offset);
    add(memref.getShape(), operand.sizes);
    add(strides, operand.strides);
  }
  return parts;
}

RoutineEmitter::Operands RoutineEmitter::variables(TypeRange types) {
  Operands operands;
  for (Type type : types)
    operands.push_back(placeholder(type, [&] { return code.variable(); }));
  return operands;
}

void RoutineEmitter::settle(const Operands &operands) {
  for (const Operand &operand : operands)
    forEachRegister(operand, [&](Reg reg) {
      if (!code.constantIn(reg))
        code.settle(reg);
    });
}

void RoutineEmitter::assign(TypeRange types, const Operands &targets, const Operands &sources) {
  std::vector<Reg> from = openParts(types, sources);
  if (!refused)
    code.assign(openParts(types, targets), from);
}

Reg RoutineEmitter::loopCounter() {
  if (loopCounters.empty())
    return code.constant(0);
  if (!loopCounters.back())
    loopCounters.back() = code.variable();
  return *loopCounters.back();
}

Reg RoutineEmitter::rotate(ValueRange choices) {
  Reg chosen = reg(choices.front());
  if (choices.size() == 1)
    return chosen;
  Reg slot = code.mod(loopCounter(), code.constant(std::ssize(choices)));
  // Of two slots, the number is itself the condition.
  if (choices.size() == 2)
    return code.select(slot, reg(choices[1]), chosen);
  for (int64_t i = 1; i < std::ssize(choices); ++i)
    chosen = code.select(code.equal(slot, code.constant(i)), reg(choices[i]), chosen);
  return chosen;
}

void RoutineEmitter::emitFor(Operation *op) {
  auto loop = cast<scf::ForOp>(op);
  Operands carried = variables(loop.getResultTypes());
  assign(loop.getResultTypes(), carried, get(loop.getInitArgs()));
  Reg first = reg(loop.getLowerBound());
  Reg end = reg(loop.getUpperBound());
  Reg step = reg(loop.getStep());
  Reg runs = code.apply(Function::Lt, DType::I64, {first, end});
  if (code.constantIn(step) <= 0) {
    Reg advances = code.apply(Function::Gt, DType::I64, {step, code.constant(0)});
    require(code.select(runs, advances, code.constant(1), DType::I1),
            "the step of a loop is not positive");
    runs = code.apply(Function::And, DType::I1, {runs, advances});
  }
  code.ifThen(runs, [&] {
    Reg induction = code.variable();
    code.assign(induction, first);
    code.repeatUntil(induction, [&] {
      settle(carried);
      set(loop.getInductionVar(), induction);
      set(loop.getRegionIterArgs(), carried);
      loopCounters.emplace_back();
      assign(loop.getResultTypes(), carried, emitBlock(*loop.getBody()));
      if (std::optional<Reg> counter = loopCounters.pop_back_val())
        code.advance(*counter, code.constant(1));
      code.advance(induction, step);
      return code.apply(Function::Ge, DType::I64, {induction, end});
    });
  });
  settle(carried);
  set(loop.getResults(), carried);
}

void RoutineEmitter::emitWhile(Operation *op) {
  auto loop = cast<scf::WhileOp>(op);
  TypeRange types = loop.getInits().getTypes();
  Operands carried = variables(types);
  assign(types, carried, get(loop.getInits()));
  Operands forwarded;
  Reg iteration = code.variable();
  code.assign(iteration, code.constant(0));
  code.repeatUntil(iteration, [&] {
    settle(carried);
    set(loop.getBeforeArguments(), carried);
    loopCounters.emplace_back();
    forwarded = emitBlock(*loop.getBeforeBody());
    if (!refused) {
      code.leaveUnless(forwarded.front().value);
      forwarded.erase(forwarded.begin());
      set(loop.getAfterArguments(), forwarded);
      assign(types, carried, emitBlock(*loop.getAfterBody()));
    }
    if (std::optional<Reg> counter = loopCounters.pop_back_val())
      code.advance(*counter, code.constant(1));
    code.advance(iteration, code.constant(1));
    return code.constant(0);
  });
  set(loop.getResults(), forwarded);
}

void RoutineEmitter::emitIf(Operation *op) {
  auto branch = cast<scf::IfOp>(op);
  Reg condition = reg(branch.getCondition());
  if (std::optional<int64_t> known = code.constantIn(condition)) {
    if (Block *taken = *known ? branch.thenBlock() : branch.elseBlock())
      set(branch.getResults(), emitBlock(*taken));
    return;
  }
  Operands results = variables(branch.getResultTypes());
  auto thenArm = [&] { assign(branch.getResultTypes(), results, emitBlock(*branch.thenBlock())); };
  auto elseArm = [&] { assign(branch.getResultTypes(), results, emitBlock(*branch.elseBlock())); };
  code.ifThen(condition, thenArm, branch.elseBlock() ? RoutineBuilder::Body(elseArm) : nullptr);
  set(branch.getResults(), results);
}

void RoutineEmitter::require(Reg condition, const Twine &message) {
  if (code.constantIn(condition) != 1)
    code.append({.opcode = Opcode::Assert,
                 .inputs = {inRegister(condition, DType::I1)},
                 .text = message.str()});
}

bool RoutineEmitter::emitControl(Operation *op) {
  if (isa<scf::ForOp>(op))
    emitFor(op);
  else if (isa<scf::WhileOp>(op))
    emitWhile(op);
  else if (isa<scf::IfOp>(op))
    emitIf(op);
  else if (auto call = dyn_cast<func::CallOp>(op))
    emitCall(call);
  else if (auto check = dyn_cast<cf::AssertOp>(op))
    require(reg(check.getArg()), check.getMsg());
  else if (isa<hivm::MultiBufferCounterOp>(op))
    set(op->getResult(0), loopCounter());
  else if (isa<scf::ExecuteRegionOp, memref::AllocaScopeOp, scope::ScopeOp>(op) &&
           op->getRegion(0).hasOneBlock())
    set(op->getResults(), emitBlock(op->getRegion(0).front()));
  else
    return false;
  return true;
}
