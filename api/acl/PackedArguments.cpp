#include "api/acl/PackedArguments.h"

#include "simulator/program/Program.h"

#include <algorithm>
#include <cstring>

namespace foothill::acl {
namespace {

/// Returns the tensor's size.
size_t requireFit(const foothill_tensor &tensor, std::span<std::byte> room,
                  const std::string &name) {
  size_t bytes = foothill_dtype_size(tensor.dtype);
  for (int64_t extent : std::span(tensor.shape, tensor.rank))
    require(extent >= 0 && !__builtin_mul_overflow(bytes, extent, &bytes),
            name + " has a negative or huge extent");
  require(bytes <= room.size(), name + " takes " + std::to_string(bytes) +
                                    " bytes, and its allocation has only " +
                                    std::to_string(room.size()) + " from there");
  return bytes;
}

} // namespace

PackedArguments::PackedArguments(const foothill_kernel *kernel, uint32_t blocks,
                                 std::span<const std::byte> packed, const Memory &memory)
    : packed(packed), memory(memory) {
  std::string slots = foothill_kernel_slots(kernel);
  isGraph = slots.empty();
  if (isGraph)
    slots.assign(foothill_kernel_parameter_count(kernel), UserSlot);
  grid = {slots.find(GridSlot) == std::string::npos ? blocks : 1, 1, 1};

  for (char slot : slots) {
    if (slot == UserSlot) {
      const foothill_parameter *parameter = foothill_kernel_parameter(kernel, tensors.size());
      require(parameter, "the binary is damaged");
      takeParameter(tensors.size(), *parameter);
    } else if (slot == ResultSlot) {
      takeResult();
    } else if (slot >= GridSlot && slot < GridSlot + std::ssize(grid)) {
      grid[slot - GridSlot] = take<int32_t>();
    } else {
      take(slot == Count32Slot ? sizeof(int32_t) : sizeof(int64_t));
    }
  }
  while (isGraph && position + sizeof(void *) <= packed.size())
    takeResult();
  require(packed.size() - position < sizeof(void *),
          "the kernel takes " + std::to_string(position) + " bytes of arguments, and was given " +
              std::to_string(packed.size()));
  require(std::ranges::min(grid) > 0 && static_cast<double>(grid[0]) * grid[1] * grid[2] == blocks,
          "the grid among the arguments does not have " + std::to_string(blocks) + " blocks");
}

std::span<const std::byte> PackedArguments::take(size_t size) {
  size_t start = (position + size - 1) / size * size;
  position = start + size;
  require(position <= packed.size(), "the kernel takes more than the " +
                                         std::to_string(packed.size()) +
                                         " bytes of arguments given");
  return packed.subspan(start, size);
}

template <typename T>
T PackedArguments::take() {
  T value;
  std::memcpy(static_cast<void *>(&value), take(sizeof(T)).data(), sizeof(T));
  return value;
}

void PackedArguments::takeResult() {
  results.push_back(take<const void *>());
  memory.from(results.back(), "the address for result " + std::to_string(results.size() - 1));
}

void PackedArguments::takeParameter(size_t index, const foothill_parameter &parameter) {
  const size_t width = foothill_dtype_size(parameter.dtype);
  if (parameter.kind == FOOTHILL_SCALAR) {
    std::memcpy(&scalars.emplace_back(), take(width).data(), width);
    tensors.push_back({&scalars.back(), parameter.dtype, 0, nullptr});
    return;
  }
  const std::string name = "argument " + std::to_string(index);
  const auto *address = take<const std::byte *>();
  std::vector<int64_t> &shape =
      shapes.emplace_back(parameter.shape, parameter.shape + parameter.rank);
  if (parameter.kind == FOOTHILL_TENSOR && std::ranges::count(shape, dynamicExtent) != 0)
    address = takeDescriptor(parameter, name, shape);
  std::span<std::byte> room = address ? memory.from(address, name) : std::span<std::byte>();
  if (parameter.kind == FOOTHILL_POINTER)
    shape = {static_cast<int64_t>(room.size() / width)};
  tensors.push_back(
      {room.data(), parameter.dtype, static_cast<int32_t>(shape.size()), shape.data()});
  requireFit(tensors.back(), room, name);
}

const std::byte *PackedArguments::takeDescriptor(const foothill_parameter &parameter,
                                                 const std::string &name,
                                                 std::vector<int64_t> &shape) {
  const auto aligned = take<uintptr_t>();
  const auto offset = take<uint64_t>();
  for (int64_t &extent : shape)
    extent = take<int64_t>();
  std::vector<uint64_t> strides(shape.size());
  for (uint64_t &stride : strides)
    stride = take<uint64_t>();
  uint64_t dense = 1;
  for (size_t axis = shape.size(); axis-- > 0; dense *= shape[axis])
    require(shape[axis] <= 1 || dense == 0 || strides[axis] == dense,
            name + " has dynamic extents, so it is passed as the descriptor of a dense memref: "
                   "two addresses, an offset, the extents and the strides");
  return reinterpret_cast<const std::byte *>(aligned +
                                             offset * foothill_dtype_size(parameter.dtype));
}

void PackedArguments::deliverResults(const foothill_run *run) const {
  // A kernel that returns one of its arguments has written it already.
  if (results.empty() && !isGraph)
    return;
  require(results.size() == foothill_run_result_count(run),
          "the function has " + std::to_string(foothill_run_result_count(run)) +
              " results, and the arguments have addresses for " + std::to_string(results.size()));
  for (size_t index = 0; index < results.size(); ++index) {
    const std::string name = "result " + std::to_string(index);
    const foothill_tensor &result = *foothill_run_result(run, index);
    std::span<std::byte> room = memory.from(results[index], name);
    std::memcpy(room.data(), result.data, requireFit(result, room, name));
  }
}

} // namespace foothill::acl
