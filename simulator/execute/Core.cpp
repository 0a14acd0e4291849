#include "simulator/execute/Core.h"

#include "simulator/checker/Placement.h"
#include "simulator/execute/Support.h"
#include "simulator/functional/Functional.h"
#include "simulator/program/Print.h"
#include "simulator/vf/Machine.h"

#include <cstdio>

namespace foothill::execute {
namespace {

/// A stride of 0 lets a view have more elements than a run has time for.
constexpr double mostElements = 0x1p32;

uint64_t elementOf(const View &view, int64_t index) {
  return view.isView() ? loadElement(view, offsetOfElement(view, index)) : view.value;
}

std::string formatElement(DType type, uint64_t bits) {
  if (!isFloat(type))
    return isSigned(type) ? std::to_string(static_cast<int64_t>(bits)) : std::to_string(bits);
  char text[32];
  std::snprintf(text, sizeof text, "%g", toDouble(type, bits));
  return text;
}

std::string describeShape(const View &view) {
  std::string text;
  for (unsigned axis = 0; axis < view.rank; ++axis)
    text += concat(view.sizes[axis], "x");
  return view.isView() ? concat(text, view.type) : formatElement(view.type, view.value);
}

void reportMismatch(const Operation &operation, Findings &findings) {
  Finding *finding = findings.add(operation.site, {.kind = FindingKind::OutOfBounds, .variant = 2});
  if (!finding)
    return;
  const Issued issued = operation.issued();
  std::string shapes;
  for (const View &view : issued.inputs)
    shapes += concat(shapes.empty() ? "" : ", ", describeShape(view));
  finding->message =
      concat(findings.opName(operation.instruction()),
             operation.opcode() == Opcode::Gather ? " has an index outside its source"
                                                  : " needs elements that an operand does not have",
             ": its inputs are ", shapes, " and its output is ", describeShape(issued.outputs[0]));
  finding->notes = {findings.note(operation.site, "run", operation.pipes.write)};
  finding->fix = operation.opcode() == Opcode::Gather ? "clamp the indices"
                                                      : "give the operands matching extents";
}

} // namespace

void Operation::findFootprint(Footprint &footprint) const {
  if (opcode() == Opcode::VectorFunction)
    footprint.assign(issued(), call->plan().touched);
  else
    footprint.assign(issued());
}

Core::Core(Run &run, const DecodedRoutine &code, const Seat &seat, Findings &findings,
           std::vector<std::string> &prints)
    : scalar(code), buffers(run.buffers), run(run), code(code), seat(seat), findings(findings),
      prints(prints) {
  if (run.options.check)
    taint.emplace(buffers, findings);
}

void Core::startBlock(uint32_t newBlock, std::span<const uint64_t> parameters) {
  block = newBlock;
  tick = 0;
  blockStart = executed;
  scalar.start(parameters);
  if (taint)
    taint->startBlock();
}

void Core::undefineParameter(size_t index, const std::optional<TaintSource> &source) {
  const Reg reg = code.routine.parameters[index];
  scalar.write(reg, scalar[reg], /*isDefined=*/false);
  taint->setRegisterSource(source);
}

void Core::requireProgress() {
  if (scalar.isLooping(executed - blockStart))
    throw InputError(concat("this loop never ends in ", code.routine.name,
                            ": the values that decide its branches repeat"),
                     locationOf(run.program, scalar.endlessOrigin()));
}

void Core::locate(const Instruction &instruction, Site &site) {
  if (++tick == UINT32_MAX)
    throw InputError("a core issues over 2^32 instructions in one block: the loop may be endless",
                     locationOf(run.program, instruction));
  site.instruction = &instruction;
  site.routine = &code.routine;
  site.block = block;
  site.tick = tick;
  site.core = seat.core;
  site.subBlock = seat.subBlocks > 1 ? seat.subBlock : -1;
  uint32_t loop = instruction.loop;
  for (unsigned depth = 0; depth < Site::loopDepth && loop != noIndex; ++depth) {
    site.iteration[depth] = scalar[code.routine.loops[loop].induction];
    loop = code.routine.loops[loop].parent;
  }
}

bool Core::fetch(int64_t &fuel, Operation &operation) {
  while (fuel > 0) {
    const int64_t before = fuel;
    const Instruction *instruction = scalar.run(fuel);
    executed += before - fuel;
    scalarSteps += before - fuel;
    if (!instruction)
      break;
    ++executed;
    fuel -= operationFuel;
    locate(*instruction, operation.site);
    operation.undefined = {};
    if (scalar.anyUndefined())
      checkRegisters(operation);
    if (instruction->opcode == Opcode::JumpUnless)
      continue;
    operation.inBounds = readOperands(operation);
    if (operation.inBounds && instruction->opcode == Opcode::VectorFunction)
      operation.call = run.vectorFunctions->callOf(operation.issued());
    if (operation.inBounds || instruction->opcode == Opcode::Return)
      return true;
    if (instruction->opcode == Opcode::ScalarLoad)
      scalar.write(instruction->outputs[0].value, 0);
  }
  return false;
}

void Core::checkRegisters(Operation &operation) {
  const Instruction &instruction = operation.instruction();
  bool badAddress = false;
  for (const auto *operands : {&instruction.inputs, &instruction.outputs, &instruction.scratch})
    for (const Operand &operand : *operands)
      if (operand.isView())
        forEachPlacingRegister(operand, [&](Reg reg) { badAddress |= scalar.isUndefined(reg); });
  for (size_t index = 0; index < instruction.inputs.size(); ++index)
    if (!instruction.inputs[index].isView() && scalar.isUndefined(instruction.inputs[index].value))
      operation.undefined.insert(index);

  const bool badControl = operation.undefined.bits != 0 && inputsSteer(instruction.opcode);
  if (instruction.opcode == Opcode::JumpUnless)
    taint->reportRegister(operation.site, "a branch");
  else if (badAddress || badControl)
    taint->reportRegister(operation.site, concat(badAddress ? "an address of " : "an operand of ",
                                                 findings.opName(instruction)));
}

bool Core::readOperands(Operation &operation) {
  const Instruction &instruction = operation.instruction();
  const size_t count =
      instruction.inputs.size() + instruction.outputs.size() + instruction.scratch.size();
  if (operation.views.size() < count)
    operation.views.resize(count);
  View *view = operation.views.data();
  bool inside = true;
  for (const auto *operands : {&instruction.inputs, &instruction.outputs, &instruction.scratch})
    for (const Operand &operand : *operands) {
      view->space = operand.space;
      view->type = operand.type;
      view->value = scalar[operand.value];
      view->rank = operand.sizes.size();
      if (operand.isView())
        inside &= readView(operand, operands != &instruction.inputs, operation.site, *view);
      ++view;
    }
  return inside;
}

bool Core::readView(const Operand &operand, bool isWrite, const Site &site, View &view) {
  view.buffer = scalar[operand.buffer];
  view.bytes = scalar[operand.bytes];
  view.offset = scalar[operand.offset];
  view.data = nullptr;
  double elements = 1;
  for (unsigned axis = 0; axis < view.rank; ++axis) {
    view.sizes[axis] = scalar[operand.sizes[axis]];
    view.strides[axis] = scalar[operand.strides[axis]];
    elements *= view.sizes[axis];
  }

  // The bytes that the view may touch, from the start of its buffer.
  Range allowed{0, view.bytes};
  GlobalBuffer *global = view.space == Space::GM ? buffers.find(view.value) : nullptr;
  if (global) {
    const auto start = static_cast<int64_t>(view.value - global->address);
    const auto rest = static_cast<int64_t>(global->bytes) - start;
    allowed = view.bytes < 0 ? Range{-start, rest} : Range{0, std::min(view.bytes, rest)};
    view.bytes = allowed.end;
  } else if (isOnChip(view.space)) {
    view.core = view.space != Space::UB ? 0
                : code.routine.core == CoreKind::Cube
                    ? seat.firstVector + site.instruction->modes.subBlock
                    : seat.core;
    const uint64_t capacity = run.target.memory(view.space).bytes;
    view.bytes = view.bytes < 0 ? capacity : view.bytes;
    allowed.end = view.value > capacity ? 0 : std::min<int64_t>(view.bytes, capacity - view.value);
  } else {
    allowed = {};
  }

  const std::optional<Range> extent = extentOf(view);
  if (extent && extent->begin == extent->end)
    return true;
  if (!extent || extent->begin < allowed.begin || extent->end > allowed.end ||
      (global && isWrite && !global->writable)) {
    reportOutOfBounds(view, isWrite, global, site, findings);
    return false;
  }
  if ((view.value & (byteWidth(view.type) - 1)) != 0) {
    reportSplitElements(view, site, findings);
    return false;
  }
  if (elements > mostElements && site.routine->core != CoreKind::Host)
    throw InputError("an operand of this op has over 2^32 elements",
                     locationOf(run.program, *site.instruction));
  if (global && isWrite && global->readOnly)
    throw InputError("this writes an argument that is read-only",
                     locationOf(run.program, *site.instruction));
  if (global && isWrite && !global->written.load(std::memory_order_relaxed))
    global->written = true;
  if (run.values && global)
    view.data = global->data + (view.value - global->address);
  else if (run.values)
    view.data = seat.memories[view.core]->reach(view.space, view.value + allowed.end) + view.value;
  return true;
}

void Core::writeMemory(const Operation &operation, const Footprint &footprint) {
  const Issued issued = operation.issued();
  if (issued.opcode() == Opcode::VectorFunction)
    return operation.call->run(issued, operation.site, run.values, taint ? &*taint : nullptr,
                               operation.undefined, findings);
  if (taint)
    taint->propagate(issued, operation.site, footprint, operation.undefined);
  if (!run.values)
    return;
  if (issued.opcode() == Opcode::ScalarStore)
    storeElement(issued.outputs[0], issued.outputs[0].offset, issued.inputs[0].value);
  else if (!computeValues(issued))
    reportMismatch(operation, findings);
}

void Core::load(const Operation &operation) {
  const View &view = operation.views[0];
  const Reg result = operation.instruction().outputs[0].value;
  uint64_t bits = run.values ? loadElement(view, view.offset) : 0;
  if (seat.track && code.facts.steers[result]) {
    if (run.rerun.tape->replaying)
      bits = trackPosition < seat.track->size() ? (*seat.track)[trackPosition++] : 0;
    else if (seat.track->size() < LoadTape::longestTrack)
      seat.track->push_back(bits);
  }
  scalar.write(result, bits, !taint || taint->load(view, operation.site));
}

void Core::print(const Operation &operation) {
  constexpr int64_t mostShown = 256;
  if (!run.options.values || prints.size() > Run::mostPrints)
    return;
  std::string line = concat("[", Findings::coreName(operation.site), "] ");
  std::string_view text = operation.instruction().text;
  for (const View &view : operation.issued().inputs) {
    const size_t place = text.find(printedValue);
    const bool isLast = place == std::string_view::npos;
    line += concat(text.substr(0, place), isLast ? " " : "", view.isView() ? "[" : "");
    text.remove_prefix(isLast ? text.size() : place + 1);
    const int64_t count = view.elementCount();
    for (int64_t index = 0; index < std::min(count, mostShown); ++index)
      line += concat(index == 0 ? "" : ", ", formatElement(view.type, elementOf(view, index)));
    line += concat(count > mostShown ? ", ..." : "", view.isView() ? "]" : "");
  }
  prints.push_back(concat(line, text));
}

bool Core::holds(const Operation &operation) {
  const View &condition = operation.views[0];
  if (!run.values && (condition.isView() || code.routine.core != CoreKind::Host))
    return true;
  for (int64_t index = 0, count = condition.elementCount(); index < count; ++index) {
    if (elementOf(condition, index) != 0)
      continue;
    if (Finding *finding = findings.add(operation.site, {FindingKind::Assertion})) {
      finding->message = concat("assertion failed: ", operation.instruction().text);
      finding->notes = {findings.note(operation.site,
                                      condition.isView() ? concat("element ", index, " found false")
                                                         : "found false")};
    }
    return false;
  }
  return true;
}

bool Core::runScalar(const Operation &operation) {
  switch (operation.opcode()) {
  case Opcode::ScalarLoad:
    load(operation);
    return true;
  case Opcode::Identify: {
    const uint64_t identity[] = {block, seat.blocks, seat.subBlock, seat.subBlocks};
    const std::vector<Operand> &outputs = operation.instruction().outputs;
    for (size_t index = 0; index < std::min(outputs.size(), std::size(identity)); ++index)
      scalar.write(outputs[index].value, identity[index]);
    return true;
  }
  case Opcode::Print:
    print(operation);
    return true;
  case Opcode::Assert:
    return holds(operation);
  default:
    return true;
  }
}

} // namespace foothill::execute
