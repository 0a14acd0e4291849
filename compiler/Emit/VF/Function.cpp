// A vector function's arguments and control flow, and its call.

#include "compiler/Emit/VF/Emitter.h"
#include "models/vf/Parameters.h"

#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace foothill;
using namespace foothill::emit;

/// The first open parts of a view name its buffer, which the call passes as a view instead.
static constexpr size_t partsOfBuffer = 3;

void RoutineEmitter::emitVectorCall(func::FuncOp callee, const Operands &arguments) {
  if (!target.registerBased)
    return refuse("calls a vector function, but " + target.name +
                  " has no vector registers; name an Ascend 950 with --target");
  if (code.core() != CoreKind::Vector)
    return refuse("calls a vector function, which only a vector core can run");
  FailureOr<EmittedVectorFunction> emitted = VectorFunctionEmitter(shared, callee).run();
  refused |= failed(emitted);
  if (refused)
    return;
  Program &program = shared.program;
  auto [entry, isNew] = shared.vectorFunctions.try_emplace(callee, program.vectorFunctions.size());
  if (isNew) {
    emitted->code.routine = program.routines.size();
    program.routines.push_back(std::move(emitted->routine));
    program.vectorFunctions.push_back(std::move(emitted->code));
  }

  Instruction call{.opcode = Opcode::VectorFunction, .target = entry->second};
  for (unsigned index : emitted->reads)
    call.inputs.push_back(arguments[index]);
  for (unsigned index : emitted->writes)
    call.outputs.push_back(arguments[index]);
  for (auto [type, argument] : llvm::zip(callee.getArgumentTypes(), arguments)) {
    if (!isa<MemRefType>(type))
      call.inputs.push_back(argument);
    else
      for (std::vector<Reg> parts = openParts(type, {argument});
           Reg part : llvm::drop_begin(parts, partsOfBuffer))
        call.inputs.push_back(inRegister(part));
  }
  code.append(std::move(call));
}

FailureOr<EmittedVectorFunction> VectorFunctionEmitter::run() {
  scalar.enter(function);
  if (!function.getBody().hasOneBlock())
    refuse("is a vector function, and needs a body with structured control flow");
  else if (function.getNumResults() != 0)
    refuse("is a vector function, and can give results only by storing them in UB");
  if (scalar.refused)
    return failure();
  bindArguments();
  findLoadedScalars();
  emitBlock(function.front());
  code.append({.opcode = Opcode::Return});
  if (scalar.refused)
    return failure();

  emitted.routine = code.finish();
  for (const Instruction &instruction : emitted.routine.code)
    if (!llvm::is_contained({Opcode::Scalar, Opcode::Jump, Opcode::JumpUnless, Opcode::Supply,
                             Opcode::Assert, Opcode::Return},
                            instruction.opcode))
      return scalar.shared.originOps[instruction.origin]->emitOpError(
          "cannot run in a vector function");

  drafts.insert(drafts.begin(), prologue.begin(), prologue.end());
  Allocation allocation = allocateRegisters(std::move(drafts), values);
  if (!allocation.steps) {
    refuse(
        llvm::formatv("keeps {0} vectors and {1} predicates live at once, but there are {2} and "
                      "{3} registers and {4} slots to spill to; split the loop, or unroll it less",
                      allocation.vectors, allocation.predicates, vf::firstPredicate,
                      usablePredicates, vf::registerCount - vf::firstSpillSlot));
    return failure();
  }
  emitted.code.steps = std::move(*allocation.steps);
  emitted.vectors = allocation.vectors;
  emitted.predicates = allocation.predicates;
  emitted.spills = allocation.spills;
  return std::move(emitted);
}

void VectorFunctionEmitter::bindArguments() {
  for (BlockArgument argument : function.getArguments()) {
    const Type type = argument.getType();
    const bool isView = isa<MemRefType>(type);
    if (isa<ShapedType>(type) && (!isView || hivm::spaceOf(type) != Space::UB))
      return refuse(llvm::formatv("takes {0}, but the arguments of a vector function must be "
                                  "scalars and memrefs in UB",
                                  type));
    size_t parts = 0;
    Operand operand = scalar.placeholder(type, [&] {
      return isView && parts++ < partsOfBuffer ? code.constant(0) : code.parameter();
    });
    // Views of the argument keep this number, by which an access finds it.
    if (isView)
      operand.buffer = code.constant(argument.getArgNumber());
    scalar.set(argument, operand);
  }
}

void VectorFunctionEmitter::findLoadedScalars() {
  SmallVector<Value> open;
  auto mark = [&](Value value) {
    if (!isa<ShapedType>(value.getType()) && loadedScalars.insert(value).second)
      open.push_back(value);
  };
  function.walk([&](memref::LoadOp load) { mark(load); });
  while (!open.empty())
    for (OpOperand &use : open.pop_back_val().getUses()) {
      Operation *user = use.getOwner();
      const bool isYield = isa<scf::YieldOp>(user);
      Operation *owner = isYield ? user->getParentOp() : user;
      auto loop = dyn_cast<scf::ForOp>(owner);
      const int position = use.getOperandNumber() - (loop && !isYield ? 3 : 0);
      if (!isYield && !loop) {
        llvm::for_each(user->getResults(), mark);
      } else if (position >= 0 && position < owner->getNumResults()) {
        mark(owner->getResult(position));
        if (loop)
          mark(loop.getRegionIterArgs()[position]);
      }
    }
}

bool VectorFunctionEmitter::isInRegister(Value value) const {
  return isa<VectorType>(value.getType()) || loadedScalars.contains(value);
}

void VectorFunctionEmitter::emitBlock(Block &block) {
  Operation *owner = scalar.current;
  for (Operation &op : block.without_terminator())
    if (!scalar.refused && op.getName().getDialectNamespace() != "annotation")
      emitOp(&op);
  scalar.enter(owner);
}

void VectorFunctionEmitter::emitOp(Operation *op) {
  scalar.enter(op);
  auto isVectorWork = [&](Operation *each) {
    return each->getName().getDialectNamespace() == "ave" ||
           isa<memref::LoadOp, memref::StoreOp>(each) ||
           llvm::any_of(each->getOperands(), [&](Value value) { return isInRegister(value); }) ||
           llvm::any_of(each->getResults(), [&](Value value) { return isInRegister(value); });
  };
  if (!op->walk([&](Operation *each) -> WalkResult {
           return failure(isVectorWork(each));
         }).wasInterrupted()) {
    if (isa<func::CallOp, memref::AllocOp, memref::AllocaOp, memref::GetGlobalOp,
            memref::ExtractAlignedPointerAsIndexOp>(op) ||
        (isa<hivm::HIVMDialect>(op->getDialect()) && !isa<hivm::BitcastOp>(op)) ||
        op->getName().getDialectNamespace() == "memref_ext")
      return refuse("cannot run in a vector function");
    return scalar.emitOp(op);
  }

  for (Type type : op->getResultTypes())
    if (!isa<MemRefType>(type))
      shapeOf(type);
  // Scalar operands that are no data steer the function, and the routine must know them.
  for (Value operand : op->getOperands())
    if (loadedScalars.contains(operand) &&
        (operand.getType().isIndex() || isa<scf::IfOp>(op) ||
         (isa<scf::ForOp>(op) && llvm::is_contained(op->getOperands().take_front(3), operand))))
      refuse("is steered by a value that the vector function loads; load it in the caller");
  if (scalar.refused)
    return;
  if (auto loop = dyn_cast<scf::ForOp>(op))
    emitFor(loop);
  else if (auto branch = dyn_cast<scf::IfOp>(op))
    emitIf(branch);
  else if (!emitAccess(op) && !emitPredicate(op) && !emitFill(op) && !emitShuffle(op) &&
           !emitReduction(op) && !emitConversion(op) && !emitArithmetic(op))
    refuse("has no instruction in a vector function on " + target.name);
}

void VectorFunctionEmitter::declare(ValueRange variables) {
  for (Value variable : variables) {
    if (!isInRegister(variable)) {
      scalar.set(variable, scalar.variables(variable.getType()).front());
      continue;
    }
    Register reg = shapeOf(variable.getType());
    reg.index = values++;
    registers[variable] = reg;
  }
}

void VectorFunctionEmitter::assign(ValueRange variables, ValueRange sources) {
  if (scalar.refused)
    return;
  SmallVector<Value> scalarVariables, scalarSources;
  SmallVector<std::pair<Register, Register>> copies;
  for (auto [variable, source] : llvm::zip(variables, sources)) {
    if (isInRegister(variable)) {
      copies.emplace_back(registers[variable],
                          copy(shapeOf(variable.getType()), registerOf(source)));
    } else {
      scalarVariables.push_back(variable);
      scalarSources.push_back(source);
    }
  }
  for (auto [to, from] : copies)
    copy(to, from);
  scalar.assign(ValueRange(scalarVariables).getTypes(), scalar.get(scalarVariables),
                scalar.get(scalarSources));
}

void VectorFunctionEmitter::alias(ValueRange names, ValueRange variables) {
  for (auto [name, variable] : llvm::zip(names, variables)) {
    if (isInRegister(variable)) {
      set(name, registers.lookup(variable));
      continue;
    }
    const Operand operand = scalar.get(variable);
    scalar.settle({operand});
    scalar.set(name, operand);
  }
}

Reg VectorFunctionEmitter::open(vf::Op op, Reg trips) {
  const Reg made = code.variable();
  add({.op = op, .scalar = emitted.code.slots});
  code.append({.opcode = Opcode::Supply,
               .inputs = {inRegister(trips)},
               .outputs = {inRegister(made)},
               .target = emitted.code.slots++});
  return made;
}

void VectorFunctionEmitter::emitFor(scf::ForOp loop) {
  if (loopDepth == vf::loopLevels)
    return refuse("is a fifth loop level, and a vector function has four");
  const Reg zero = code.constant(0), one = code.constant(1);
  const Reg first = scalar.reg(loop.getLowerBound()), step = scalar.reg(loop.getStep());
  const Reg span = code.max(code.sub(scalar.reg(loop.getUpperBound()), first), zero);
  scalar.require(code.select(code.equal(span, zero), one,
                             code.apply(Function::Gt, DType::I64, {step, zero}), DType::I1),
                 "the step of a loop is not positive");
  declare(loop.getResults());
  assign(loop.getResults(), loop.getInitArgs());

  const Reg trips = open(vf::Op::Loop, code.ceilDiv(span, code.max(step, one)));
  code.ifThen(code.apply(Function::Gt, DType::I64, {trips, zero}), [&] {
    const Reg counter = code.variable(), induction = code.variable();
    code.assign({counter, induction}, {zero, first});
    code.repeatUntil(induction, [&] {
      code.settle(counter);
      scalar.set(loop.getInductionVar(), induction);
      alias(loop.getRegionIterArgs(), loop.getResults());
      ++loopDepth;
      emitBlock(*loop.getBody());
      --loopDepth;
      assign(loop.getResults(), loop.getYieldedValues());
      code.advance(induction, step);
      code.advance(counter, one);
      return code.apply(Function::Ge, DType::I64, {counter, trips});
    });
  });
  drafts.push_back({.role = Draft::Role::End});
  alias(loop.getResults(), loop.getResults());
}

void VectorFunctionEmitter::emitIf(scf::IfOp branch) {
  declare(branch.getResults());
  for (Value result : branch.getResults())
    if (isInRegister(result))
      drafts.push_back({{.result = registers[result]}, Draft::Role::Declare});
  auto emitArm = [&](Block *arm, Reg condition) {
    if (!arm || code.constantIn(condition) == 0)
      return;
    code.ifThen(open(vf::Op::Branch, condition), [&] {
      emitBlock(*arm);
      assign(branch.getResults(), arm->getTerminator()->getOperands());
    });
    drafts.push_back({.role = Draft::Role::End});
  };
  const Reg condition = scalar.reg(branch.getCondition());
  emitArm(branch.thenBlock(), condition);
  emitArm(branch.elseBlock(), code.equal(condition, code.constant(0)));
}
