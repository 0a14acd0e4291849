#include "runtime/Launch.h"

#include "simulator/report/Text.h"

#include <algorithm>
#include <ranges>

namespace foothill {
namespace {

std::vector<uint64_t> extentsOf(const Parameter &parameter, const Tensor &argument) {
  if (argument.shape.size() == parameter.shape.size())
    return {argument.shape.begin(), argument.shape.end()};
  // A pointer of another rank is one long row.
  std::vector<uint64_t> extents(parameter.shape.size(), 1);
  if (!extents.empty())
    extents.back() = argument.elementCount();
  return extents;
}

bool isDense(const View &view) {
  int64_t stride = 1;
  for (unsigned axis = view.rank; axis-- > 0; stride *= view.sizes[axis])
    if (view.sizes[axis] != 1 && view.strides[axis] != stride)
      return false;
  return true;
}

/// Takes over the device's bytes if they are in the right order.
Tensor takeResult(const View &view, const GlobalMemory &memory) {
  const GlobalMemory::Allocation *allocation = view.isView() ? memory.find(view.value) : nullptr;
  if (!allocation || !allocation->owner || !isDense(view))
    return copyOf(view);
  return {view.type,
          {view.sizes.begin(), view.sizes.begin() + view.rank},
          {allocation->owner, view.data + view.offset * byteWidth(view.type)}};
}

/// Gives each buffer a device address. Those that overlap share an allocation, so that the checker
/// sees a race between two names for the same bytes.
std::vector<uint64_t> placeBuffers(const Program &program, const std::vector<Tensor> &arguments,
                                   GlobalMemory &memory) {
  std::vector<size_t> order;
  for (size_t i = 0; i < arguments.size(); ++i)
    if (program.parameters[i].isBuffer)
      order.push_back(i);
  auto begin = [&](size_t i) { return reinterpret_cast<uintptr_t>(arguments[i].data()); };
  std::ranges::sort(order, {}, begin);

  struct Group {
    uintptr_t begin;
    uintptr_t end;
    bool readOnly = false;
    uint64_t address = 0;
  };
  std::vector<Group> groups;
  std::vector<size_t> groupOf(arguments.size());
  for (size_t i : order) {
    if (groups.empty() || begin(i) >= groups.back().end)
      groups.push_back({begin(i), begin(i)});
    Group &group = groups.back();
    group.end = std::max<uintptr_t>(group.end, begin(i) + arguments[i].bytes());
    group.readOnly |= arguments[i].readOnly;
    groupOf[i] = groups.size() - 1;
  }

  // In the order of the arguments, so that no address depends on the host's allocator.
  std::ranges::sort(order);
  std::vector<uint64_t> addresses(arguments.size());
  for (size_t i : order) {
    Group &group = groups[groupOf[i]];
    if (group.address == 0)
      group.address = memory
                          .adopt(reinterpret_cast<std::byte *>(group.begin),
                                 group.end - group.begin, group.readOnly)
                          .address;
    addresses[i] = group.address + (begin(i) - group.begin);
  }
  return addresses;
}

bool readsGrid(const Routine &host) {
  return std::ranges::any_of(host.code, [&](const Instruction &instruction) {
    return std::ranges::count(instruction.inputs, host.parameters[0], &Operand::value) != 0;
  });
}

} // namespace

void requireArgumentCount(const Program &program, size_t count) {
  if (count != program.parameters.size())
    throw InputError(concat("'", program.name, "' takes ",
                            counted(program.parameters.size(), "argument"), ", and was given ",
                            count));
}

LaunchResult launch(const Program &program, const Target &target,
                    const std::vector<Tensor> &arguments, const Grid &grid,
                    const SimulationOptions &options, uint64_t hostBytes) {
  requireArgumentCount(program, arguments.size());
  GlobalMemory memory(hostBytes);
  std::vector<uint64_t> parameters(grid.begin(), grid.end());
  std::vector<uint64_t> addresses = placeBuffers(program, arguments, memory);
  uint64_t bytes = 0;
  for (size_t i = 0; i < program.parameters.size(); ++i) {
    const Tensor &argument = arguments.at(i);
    if (!program.parameters[i].isBuffer) {
      parameters.push_back(argument.bitsAt(0));
      continue;
    }
    bytes += argument.bytes();
    parameters.insert(parameters.end(), {addresses[i], argument.bytes()});
    std::ranges::copy(extentsOf(program.parameters[i], argument), std::back_inserter(parameters));
  }
  if (uint64_t capacity = target.memory(Space::GM).bytes; bytes > capacity)
    throw InputError(concat("the arguments take ", bytes >> 20, " MiB, and ", target.name, " has ",
                            capacity >> 20, " MiB of global memory"));

  SimulationResult simulated = simulate(program, target, memory, parameters, options);
  LaunchResult result{std::move(simulated.report)};
  if (const int64_t asked = grid[0] * grid[1] * grid[2];
      asked != 0 && asked != result.report.blocks && !readsGrid(program.routines[0]))
    result.report.remarks.push_back(
        concat("it was asked for ", counted(asked, "block"),
               ", but the blocks of a graph are chosen when it is compiled"));
  for (uint64_t address : addresses) {
    const GlobalMemory::Allocation *allocation = memory.find(address);
    result.written.push_back(allocation &&
                             std::ranges::count(simulated.writtenBuffers, allocation->address) > 0);
  }
  if (options.values)
    for (const View &view : simulated.results)
      result.results.push_back(takeResult(view, memory));
  return result;
}

uint64_t leastAllocatedBytes(const Program &program) {
  uint64_t bytes = 0;
  for (const Routine &host : program.routines | std::views::take(1))
    for (const Instruction &instruction : host.code) {
      if (instruction.opcode == Opcode::Free || instruction.opcode == Opcode::Jump ||
          instruction.opcode == Opcode::JumpUnless)
        break;
      // A size that is computed starts as 0.
      if (instruction.opcode == Opcode::Allocate)
        bytes += std::min<uint64_t>(host.registers[instruction.inputs[0].value], UINT64_MAX >> 24);
    }
  return bytes;
}

bool readsDataIntoRegisters(const Program &program) {
  return std::ranges::any_of(program.routines, [](const Routine &routine) {
    return std::ranges::count(routine.code, Opcode::ScalarLoad, &Instruction::opcode) > 0;
  });
}

} // namespace foothill
