// The registers, and the walk through a function. The trips of a batched loop run in lockstep, each
// on a copy of the registers.

#include "simulator/vf/Execute.h"

#include "simulator/vf/Lanes.h"

#include <bit>
#include <cstring>
#include <memory>
#include <utility>

namespace foothill::vf {
namespace {

class RegisterFile {
public:
  RegisterFile() {
    for (size_t index = 0; index < names.size(); ++index)
      names[index] = storage[index].data();
  }

  std::byte *operator[](size_t index) const { return names[index]; }

  // Rooms that are no register. A result takes its name once it is whole.
  static constexpr size_t result = registerCount, scalar = result + 1, mask = result + 2;
  void name(uint32_t index) { std::swap(names[index], names[result]); }

private:
  std::array<std::byte *, mask + 1> names;
  // The gap keeps the rooms off the same lines of the host's cache.
  alignas(64) std::array<std::array<std::byte, batchBytes + 320>, mask + 1> storage{};
};

class Executor {
public:
  Executor(const Decoded &function, const Plan &plan, const Arguments &arguments,
           std::array<RegisterFile, 2> &files)
      : function(function), plan(plan), arguments(arguments), values(files[0]), flags(files[1]),
        positions(function.steps.size()) {}

  void run(size_t begin, size_t end) {
    for (size_t index = begin; index < end; ++index) {
      const Step &step = function.code.steps[index];
      if (step.hasBody())
        runLoop(index);
      else if (step.op != Op::Barrier && !takeShortcut(index))
        runStep(index);
      ++positions[index];
      index += step.hasBody() ? step.length : 0;
    }
  }

  std::vector<Fault> faults;

private:
  struct Contents {
    size_t bytes = 0; ///< For each trip.
    size_t trips = 1;
    bool isAllTrue = false;
  };

  [[gnu::always_inline]] Scalars scalarsOf(size_t index, uint32_t slot) const {
    if (slot == absent)
      return {};
    if (uint32_t parameter = function.parameterOf[slot]; parameter != absent)
      return {reinterpret_cast<const int64_t *>(&arguments.parameters[parameter])};
    const size_t pitch = plan.runsPerTrip[index];
    const std::vector<int64_t> &supplied = arguments.supplies.values[slot];
    if (positions[index] + (trips - 1) * pitch >= supplied.size())
      function.refuse("is damaged: its routine and its steps disagree");
    return {&supplied[positions[index]], pitch};
  }

  void runLoop(size_t index) {
    const Step &step = function.code.steps[index];
    const size_t begin = index + 1, end = begin + step.length;
    const int64_t count = function.supplied(plan.supplies, step.scalar, positions[index]);
    if (!plan.isBatched[index] || count <= 1) {
      for (int64_t trip = 0; trip < count; ++trip)
        run(begin, end);
      return;
    }
    for (RegisterSet set = function.steps[index].liveIn; set != 0; set &= set - 1)
      for (int64_t trip = 1; trip < std::min(count, batchSize); ++trip)
        copyTrip(std::countr_zero(set), 0, trip);
    for (int64_t done = 0; done < count; done += batchSize) {
      trips = std::min(count - done, batchSize);
      run(begin, end);
      for (size_t inner = begin; inner < end; ++inner)
        positions[inner] += (trips - 1) * plan.runsPerTrip[inner];
    }
    trips = 1;
    for (RegisterSet set = function.steps[index].written; set != 0; set &= set - 1)
      if (const int reg = std::countr_zero(set); contents[reg].trips > 1)
        copyTrip(reg, std::exchange(contents[reg].trips, 1) - 1, 0);
  }

  void copyTrip(uint32_t reg, size_t from, size_t to) {
    const size_t bytes = contents[reg].bytes;
    std::memcpy(values[reg] + to * bytes, values[reg] + from * bytes, bytes);
    if (arguments.followsUndefined)
      std::memcpy(flags[reg] + to * bytes, flags[reg] + from * bytes, bytes);
  }

  static Plane planeOf(const Batch &batch, RegisterFile &file, Scalars scalar) {
    Plane plane{.result = file[RegisterFile::result]};
    for (size_t index = 0; index < batch.step.sources.size(); ++index) {
      const Register &source = batch.step.sources[index];
      if (!source)
        fillLanes(file[RegisterFile::scalar], source.type, source.lanes, batch.trips, scalar);
      plane.sources[index] = file[source ? source.index : RegisterFile::scalar];
    }
    return plane;
  }

  static const uint8_t *maskOf(const Batch &batch, RegisterFile &file) {
    const Register &mask = batch.step.mask;
    if (mask.lanes == batch.lanes)
      return reinterpret_cast<const uint8_t *>(file[mask.index]);
    pickLanes(batch, mask, file[mask.index], file[RegisterFile::mask]);
    return reinterpret_cast<const uint8_t *>(file[RegisterFile::mask]);
  }

  void addFault(Fault::Kind kind, uint32_t step, Range bits) {
    if (std::ranges::none_of(faults, [&](const Fault &fault) { return fault.step == step; }))
      faults.push_back({kind, step, bits});
  }

  /// Trips that carry values go one at a time, and for a single register the set-up of `runStep`
  /// would take longer than the work. Returns false if the step is still to be run.
  bool takeShortcut(size_t index) {
    const Step &step = function.code.steps[index];
    const DecodedStep &decoded = function.steps[index];
    if (arguments.followsUndefined || (step.mask && !contents[step.mask.index].isAllTrue))
      return false;
    std::byte *result = values[RegisterFile::result];
    if (decoded.first) {
      const size_t count = trips * step.result.lanes;
      constexpr unsigned width = bitWidth(DType::F32);
      decoded.first(values[step.sources.front().index], values[step.sources.back().index], result,
                    count, width);
      if (decoded.second)
        decoded.second(result, nullptr, result, count, width);
    } else if (decoded.wholeBytes == 0 || !subjectOf(step) || !moveWholeRegisters(index, result)) {
      return false;
    }
    if (step.result) {
      contents[step.result.index] = {step.result.bytes(), trips};
      values.name(step.result.index);
    }
    return true;
  }

  /// Returns false at the first that is not wholly inside its buffer.
  bool moveWholeRegisters(size_t index, std::byte *result) {
    const Step &step = function.code.steps[index];
    const Memory &memory = (step.reads() ? arguments.inputs : arguments.outputs)[step.view];
    const Scalars places = scalarsOf(index, step.scalar);
    const int64_t bytes = function.steps[index].wholeBytes;
    for (size_t trip = 0; trip < trips; ++trip) {
      if (places[trip] < 0 || places[trip] > memory.bits - 8 * bytes)
        return false;
      std::byte *place = memory.values + places[trip] / 8;
      if (step.reads())
        std::memcpy(result + trip * bytes, place, bytes);
      else
        std::memcpy(place, values[step.sources[0].index] + trip * bytes, bytes);
    }
    return true;
  }

  void runStep(size_t index) {
    const Step &step = function.code.steps[index];
    Batch batch{step,
                function.steps[index],
                trips,
                subjectOf(step).lanes,
                scalarsOf(index, step.scalar),
                scalarsOf(index, step.stride)};
    if (step.mask && !contents[step.mask.index].isAllTrue)
      batch.mask = maskOf(batch, values);
    Plane plane = planeOf(batch, values, batch.scalar);
    const Memory *memory = step.reads()    ? &arguments.inputs[step.view]
                           : step.writes() ? &arguments.outputs[step.view]
                                           : nullptr;
    if (memory) {
      plane.memory = memory->values;
      batch.memoryBits = memory->bits;
    }
    if (arguments.followsUndefined)
      follow(index, batch, plane, memory);

    if (!memory)
      computeLanes(batch, plane);
    else if (std::optional<Range> outside = accessLanes(batch, plane, plane.sources[0]))
      addFault(Fault::Kind::OutOfBounds, index, *outside);
    if (!step.result)
      return;
    contents[step.result.index] = {step.result.bytes(), trips,
                                   step.result.type == DType::I1 &&
                                       !std::memchr(plane.result, 0, batch.count())};
    values.name(step.result.index);
  }

  void follow(size_t index, const Batch &batch, const Plane &plane, const Memory *memory) {
    const Step &step = batch.step;
    const bool isUndefined = step.scalar != absent && arguments.supplies.undefined[step.scalar];
    const int64_t scalarFlags = !isUndefined ? 0 : step.result.type == DType::I1 ? 1 : -1;
    Plane flagPlane = planeOf(batch, flags, {&scalarFlags});
    flagPlane.memory = memory ? memory->flags : nullptr;
    if (!followUndefined(batch, plane, flagPlane, step.mask ? maskOf(batch, flags) : nullptr,
                         isUndefined))
      addFault(Fault::Kind::UndefinedAddress, index, {});
    if (step.result)
      flags.name(step.result.index);
  }

  const Decoded &function;
  const Plan &plan;
  const Arguments &arguments;
  RegisterFile &values;
  RegisterFile &flags;
  std::array<Contents, registerCount> contents;
  std::vector<size_t> positions; ///< How often each step has run.
  size_t trips = 1;              ///< Of the batch.
};

} // namespace

std::vector<Fault> runSteps(const Decoded &function, const Plan &plan, const Arguments &arguments) {
  thread_local const auto files = std::make_unique<std::array<RegisterFile, 2>>();
  Executor executor(function, plan, arguments, *files);
  executor.run(0, function.steps.size());
  return std::move(executor.faults);
}

} // namespace foothill::vf
