#include "simulator/vf/Machine.h"

#include "simulator/checker/Placement.h"
#include "simulator/vf/Execute.h"

#include <cstring>

namespace foothill::vf {
namespace {

using namespace checker;

/// Past either, the calls that are remembered are forgotten.
constexpr size_t mostCalls = 1 << 12;
constexpr size_t mostCachedEvents = 1 << 23;

size_t firstParameter(const Decoded &function, const Issued &issued) {
  return issued.inputs.size() - function.routine.routine.parameters.size();
}

std::vector<uint64_t> parametersOf(const Decoded &function, const Issued &issued) {
  std::vector<uint64_t> parameters;
  for (const View &view : issued.inputs.subspan(firstParameter(function, issued)))
    parameters.push_back(view.value);
  return parameters;
}

Window windowOf(const View &view, const Target &target) {
  if (!view.isView() || view.elementCount() == 0)
    return {};
  const auto start = static_cast<int64_t>(view.value);
  const auto capacity = static_cast<int64_t>(target.memory(Space::UB).bytes);
  const Range extent = *extentOf(view);
  return {{8 * start, 8 * (start + std::min(view.bytes, capacity - start))},
          {8 * (start + extent.begin), 8 * (start + extent.end)}};
}

/// A copy of the checker's shadow of UB in which each bit has a flag, for the steps to work on.
class Flags {
public:
  Flags(Shadow &shadow, size_t capacity) : shadow(shadow) {
    thread_local std::vector<std::byte> storage;
    storage.resize(std::max(storage.size(), capacity));
    bytes = storage.data();
  }

  void read(const Box &box) {
    const Range whole{box.begin & ~7, (box.hull().end + 7) & ~7};
    std::memset(bytes + whole.begin / 8, 0, (whole.end - whole.begin) / 8);
    for (Range run = shadow.firstUndefined(whole); run.begin < whole.end;
         run = shadow.firstUndefined({run.end, whole.end})) {
      for (int64_t bit = run.begin; bit < run.end;) {
        const int64_t wholeBytes = bit % 8 == 0 ? (run.end - bit) / 8 : 0;
        std::memset(bytes + bit / 8, 0xFF, wholeBytes);
        if (wholeBytes == 0)
          bytes[bit / 8] |= std::byte{1} << (bit % 8);
        bit += std::max<int64_t>(8 * wholeBytes, 1);
      }
    }
  }

  /// Returns whether any of the bits are undefined.
  bool write(Range bits) {
    shadow.set(bits, true);
    bool any = false;
    for (int64_t begin = find(bits, true); begin < bits.end; any = true) {
      const int64_t end = find({begin, bits.end}, false);
      shadow.set(Range{begin, end}, false);
      begin = find({end, bits.end}, true);
    }
    return any;
  }

  std::byte *bytes;

private:
  int64_t find(Range bits, bool isSet) const {
    const uint64_t others = isSet ? 0 : ~uint64_t{0};
    for (int64_t bit = bits.begin; bit < bits.end;) {
      const bool isByte = bit % 8 == 0;
      if (isByte && bit + 64 <= bits.end && std::memcmp(bytes + bit / 8, &others, 8) == 0)
        bit += 64;
      else if (isByte && bytes[bit / 8] == std::byte(others))
        bit += 8;
      else if ((std::to_integer<int>(bytes[bit / 8]) >> bit % 8 & 1) != isSet)
        ++bit;
      else
        return bit;
    }
    return bits.end;
  }

  Shadow &shadow;
};

/// Where the first undefined data that a call may store comes from, if there is any in UB.
std::optional<TaintSource> findSource(const Decoded &function, const Plan &plan,
                                      const Issued &issued, const Site &site, Taint &taint) {
  const std::span<const View> operands = operandsOf(issued);
  for (size_t index = 0; index < operands.size(); ++index) {
    const View &view = operands[index];
    for (const Box &box : plan.needed[index]) {
      const Shadow &shadow = *taint.shadowOf(view);
      for (int64_t row = shadow.isDefined(box) ? box.rows : 0; row < box.rows; ++row) {
        const Range run = shadow.firstUndefined(box.row(row));
        const auto start = static_cast<int64_t>(view.value);
        if (run.begin < run.end)
          return taint.knownSource(view).value_or(TaintSource{
              site, Space::UB, view.buffer, {run.begin / 8 - start, (run.end + 7) / 8 - start}});
      }
    }
  }
  if (!plan.overrun)
    return std::nullopt;
  const Range bits = plan.overrun->bits;
  return TaintSource{site,
                     Space::UB,
                     issued.inputs[function.code.steps[plan.overrun->step].view].buffer,
                     {bits.begin / 8, (bits.end + 7) / 8}};
}

} // namespace

Call::Call(const Decoded &function, const Issued &issued, std::vector<Window> windows,
           std::atomic<size_t> &cachedEvents)
    : function(function), parameters(parametersOf(function, issued)), windows(std::move(windows)),
      inputs(issued.inputs.size()), cachedEvents(cachedEvents) {}

const Cost &Call::cost() {
  std::lock_guard lock(mutex);
  if (!knownCost)
    knownCost = function.cost(parameters);
  return *knownCost;
}

const Plan &Call::plan() {
  std::lock_guard lock(mutex);
  if (!knownPlan)
    cachedEvents += knownPlan.emplace(function, parameters, windows, inputs).events;
  return *knownPlan;
}

void Call::check(const Issued &issued, const Site &site, Findings &findings) {
  for (const Fault &fault : plan().faults)
    report(fault, function, issued, site, findings);
}

void Call::run(const Issued &issued, const Site &site, bool hasValues, Taint *taint,
               UndefinedRegisters registers, Findings &findings) {
  const Plan &known = plan();
  const std::span<const View> operands = operandsOf(issued);
  const std::vector<uint64_t> own = parametersOf(function, issued);
  std::vector<bool> undefined;
  for (size_t index = 0; registers.bits != 0 && index < own.size(); ++index) {
    undefined.push_back(registers.contains(firstParameter(function, issued) + index));
    if (undefined.back() && function.steers(index))
      taint->reportRegister(site, "an address or a count of a vector function");
  }

  std::optional<TaintSource> source;
  if (taint && hasValues)
    source = registers.bits != 0 ? taint->registerSource()
                                 : findSource(function, known, issued, site, *taint);
  std::optional<Flags> flags;
  std::vector<Memory> memories(operands.size());
  for (size_t index = 0; index < operands.size(); ++index) {
    const View &view = operands[index];
    const Range buffer = windows[index].buffer;
    if (buffer.begin == buffer.end)
      continue;
    memories[index] = {.values = view.data, .bits = buffer.end - buffer.begin};
    if (!source)
      continue;
    flags.emplace(*taint->shadowOf(view), function.target.memory(Space::UB).bytes);
    memories[index].flags = flags->bytes + view.value;
    for (const Box &box : known.touched[index])
      flags->read(box);
  }

  if (hasValues) {
    std::optional<Supplies> fresh;
    if (function.computesData || !undefined.empty())
      fresh = function.supply(own, undefined);
    const std::span<const Memory> all = memories;
    for (const Fault &fault : runSteps(function, known,
                                       {own, all.first(inputs), all.subspan(inputs),
                                        fresh ? *fresh : known.supplies, flags.has_value()}))
      report(fault, function, issued, site, findings);
  }

  for (size_t index = inputs; taint && index < operands.size(); ++index)
    for (const Box &box : known.touched[index]) {
      if (!flags)
        taint->shadowOf(operands[index])->set(box, true);
      for (int64_t row = 0; flags && row < box.rows; ++row)
        if (flags->write(box.row(row)))
          taint->setSource(operands[index], *source);
    }
}

Machine::Machine(const Program &program, std::span<const execute::DecodedRoutine> routines,
                 const Target &target) {
  for (const Code &code : program.vectorFunctions)
    functions.emplace_back(program, code, routines[code.routine], target);
}

std::shared_ptr<Call> Machine::callOf(const Issued &issued) {
  const Decoded &function = functions[issued.instruction->target];
  // Nearly every call is a known one, and needs no memory of its own.
  thread_local std::vector<int64_t> key;
  thread_local std::vector<Window> windows;
  key = {issued.instruction->target};
  windows.clear();
  const size_t first = firstParameter(function, issued);
  for (const View &view : operandsOf(issued)) {
    const size_t index = windows.size();
    const auto [buffer, hull] = windows.emplace_back(windowOf(view, function.target));
    if (view.isView())
      key.insert(key.end(), {buffer.begin, buffer.end, hull.begin, hull.end});
    else if (function.steers(index - first))
      key.push_back(view.value);
  }
  key.push_back(first);

  std::lock_guard lock(mutex);
  if (calls.size() > mostCalls || cachedEvents > mostCachedEvents) {
    calls.clear();
    cachedEvents = 0;
  }
  std::shared_ptr<Call> &call = calls[key];
  if (!call)
    call = std::make_shared<Call>(function, issued, windows, cachedEvents);
  return call;
}

} // namespace foothill::vf
