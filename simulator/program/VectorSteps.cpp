#include "simulator/program/VectorSteps.h"

#include <algorithm>
#include <iomanip>
#include <ostream>
#include <utility>

namespace foothill::vf {
namespace {

constexpr size_t deepestNesting = 32;

size_t sourceCount(const Step &step) {
  switch (step.op) {
  case Op::Compute:
    return inputCount(step.function);
  case Op::MulAdd:
    return 3;
  case Op::ExpDiff:
  case Op::AbsDiff:
  case Op::LeakyRelu:
  case Op::Select:
  case Op::Scatter:
    return 2;
  case Op::Shuffle:
    return std::clamp<size_t>(step.sources.size(), 1, 2);
  case Op::Move:
  case Op::Convert:
  case Op::Squeeze:
  case Op::Reduce:
  case Op::Store:
  case Op::Gather:
    return 1;
  default:
    return 0;
  }
}

bool fits(const Register &reg) {
  return reg.lanes > 0 && reg.bytes() <= registerBytes && (!reg || reg.index < registerCount);
}

bool sourcesAgree(const Step &step) {
  const Register &result = step.result;
  auto isLike = [&](const Register &source) {
    return source.lanes == result.lanes && source.type == step.sources[0].type;
  };
  const bool keepsType = !step.sources.empty() && step.sources[0].type == result.type;
  switch (step.op) {
  case Op::Mask:
    return result.type == DType::I1;
  case Op::Convert:
  case Op::Iota:
  case Op::Load:
  case Op::Store:
    return true;
  case Op::Gather:
  case Op::Scatter:
    return !isFloat(step.sources[0].type);
  case Op::Shuffle:
    return keepsType && step.sources[0].type == step.sources.back().type &&
           step.sources[0].lanes == step.sources.back().lanes;
  case Op::Compute:
    return std::ranges::all_of(step.sources, isLike) && step.function != Function::Select &&
           (isComparison(step.function) ? result.type == DType::I1 : keepsType);
  case Op::Reduce:
    return keepsType && isLike(step.sources[0]) && inputCount(step.function) == 2 &&
           !isComparison(step.function);
  default:
    return keepsType && std::ranges::all_of(step.sources, isLike);
  }
}

std::string_view faultOf(const Step &step, const Code &code) {
  const bool takesScalar =
      step.hasBody() || step.reads() || step.writes() || step.op == Op::Iota ||
      std::ranges::any_of(step.sources, [](const Register &source) { return !source; });
  if (step.scalar == absent ? takesScalar : step.scalar >= code.slots)
    return "a scalar is missing";
  if (step.stride == absent ? step.map.kind == LaneMap::Kind::Blocks : step.stride >= code.slots)
    return "a stride is missing";
  if (step.sources.size() != sourceCount(step))
    return "the count of sources is wrong";
  if (step.hasBody() || step.op == Op::Barrier)
    return step.barrier < std::size(barrierNames) && !step.result && !step.mask
               ? ""
               : "it has a mode or an operand that it cannot have";
  if (step.writes() == bool(step.result) || !fits(subjectOf(step)) ||
      !std::ranges::all_of(step.sources, fits) ||
      (step.mask && (!fits(step.mask) || step.mask.type != DType::I1)))
    return "a register is out of range";
  if (step.map.factor <= 0 && (step.map.kind != LaneMap::Kind::Every || step.op == Op::Mask))
    return "the map of lanes is out of range";
  return sourcesAgree(step) ? "" : "the operands' types disagree";
}

void printRegister(std::ostream &out, const Register &reg, uint32_t scalar) {
  if (!reg)
    out << 's' << scalar;
  else if (reg.index < firstPredicate)
    out << 'v' << reg.index;
  else if (reg.index < firstSpillSlot)
    out << 'p' << reg.index - firstPredicate;
  else
    out << "stack" << reg.index - firstSpillSlot;
}

void printOperands(std::ostream &out, const Step &step) {
  const char *separator = " ";
  auto next = [&]() -> std::ostream & { return out << std::exchange(separator, ", "); };
  for (const Register &source : step.sources)
    printRegister(next(), source, step.scalar);
  if (step.reads() || step.writes())
    next() << (step.reads() ? "in" : "out") << step.view << "[s" << step.scalar << ']';
  else if (step.scalar != absent && std::ranges::all_of(step.sources, &Register::operator bool))
    next() << 's' << step.scalar;
  if (step.stride != absent)
    out << " stride s" << step.stride;
  if (step.map != LaneMap())
    out << ' ' << nameOf(step.map.kind) << '(' << step.map.factor << ',' << step.map.phase << ','
        << step.map.start << ')';
  if (step.mask)
    printRegister(out << " in ", step.mask, absent);
  if (step.result)
    printRegister(out << " -> ", step.result, absent);
  if (!step.hasBody())
    out << ':' << subjectOf(step).lanes << 'x' << nameOf(subjectOf(step).type);
}

} // namespace

int mappedLane(const LaneMap &map, int lane) {
  switch (map.kind) {
  case LaneMap::Kind::Every:
    return map.start + lane * map.factor;
  case LaneMap::Kind::Spread:
    return lane % map.factor == map.phase ? map.start + lane / map.factor : -1;
  case LaneMap::Kind::Repeat:
    return lane / map.factor;
  case LaneMap::Kind::Cycle:
    return lane % map.factor;
  case LaneMap::Kind::Zip:
    return map.start + lane / 2 + lane % 2 * map.factor;
  case LaneMap::Kind::Blocks:
    break;
  }
  return lane;
}

BarrierClasses classesOf(unsigned barrier) {
  constexpr unsigned loads = accessClass(false, false), stores = accessClass(true, false);
  constexpr BarrierClasses ofVectors[] = {
      {loads | stores, loads | stores}, {stores, loads}, {loads, stores}, {stores, stores}};
  const auto [earlier, later] = ofVectors[barrier % 4];
  return {earlier << 2 * (barrier / 8), later << 2 * (barrier / 4 % 2)};
}

unsigned barrierBetween(const Step &earlier, const Step &later) {
  return (later.reads() ? 1 : earlier.reads() ? 2 : 3) + 4 * later.isScalar + 8 * earlier.isScalar;
}

std::string findFault(const Program &program, const Code &code) {
  if (code.routine == 0 || code.routine >= program.routines.size())
    return "its routine is out of range";
  const std::vector<Instruction> &scalar = program.routines[code.routine].code;
  if (code.slots > scalar.size() || std::ranges::any_of(scalar, [&](const Instruction &each) {
        return each.opcode == Opcode::Supply && each.target >= code.slots;
      }))
    return "a slot is out of range";
  if (std::ranges::any_of(scalar, [](const Instruction &each) {
        return unitOf(each.opcode) != Unit::Scalar || each.opcode == Opcode::Launch;
      }))
    return "its routine does more than scalar work";
  std::vector<size_t> ends = {code.steps.size()};
  for (size_t index = 0; index < code.steps.size(); ++index) {
    const Step &step = code.steps[index];
    std::string_view fault = faultOf(step, code);
    while (ends.back() == index)
      ends.pop_back();
    if (step.hasBody() && (index + 1 + step.length > ends.back() || ends.size() > deepestNesting))
      fault = "the body is out of range";
    if (step.origin != absent && step.origin >= program.origins.size())
      fault = "the origin is out of range";
    if (!fault.empty())
      return "at step " + std::to_string(index) + ", " + std::string(fault);
    if (step.hasBody())
      ends.push_back(index + 1 + step.length);
  }
  return "";
}

void printSteps(std::ostream &out, const Program &program, const Code &code) {
  out << "\nvector function " << program.routines[code.routine].name << ":\n";
  std::vector<size_t> ends;
  for (size_t index = 0; index < code.steps.size(); ++index) {
    const Step &step = code.steps[index];
    std::erase(ends, index);
    out << std::setw(6) << index << std::string(2 + 2 * ends.size(), ' ')
        << (step.name.empty() ? nameOf(step.op) : step.name);
    if (isComparison(step.function))
      out << '.' << nameOf(step.function);
    if (step.rounding != Rounding::NearestEven)
      out << ' ' << nameOf(step.rounding);
    out << (step.saturate ? " saturate" : "") << (step.unaligned ? " unaligned" : "");
    if (step.op == Op::Barrier)
      out << ' ' << barrierNames[step.barrier];
    else
      printOperands(out, step);
    if (step.origin != absent && program.origins[step.origin].location.line != 0)
      out << "  // line " << program.origins[step.origin].location.line;
    out << '\n';
    if (step.hasBody())
      ends.push_back(index + 1 + step.length);
  }
}

} // namespace foothill::vf
