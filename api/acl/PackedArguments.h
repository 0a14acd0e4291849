#pragma once

#include "api/acl/Device.h"

#include <array>
#include <deque>
#include <vector>

namespace foothill::acl {

/// The arguments of rtKernelLaunch, read as the kernel declares them. Throws Failure.
class PackedArguments {
public:
  PackedArguments(const foothill_kernel *kernel, uint32_t blocks, std::span<const std::byte> packed,
                  const Memory &memory);

  /// Copies what the function returned to the addresses that were given for it.
  void deliverResults(const foothill_run *run) const;

  std::vector<foothill_tensor> tensors;
  std::array<int64_t, 3> grid{};

private:
  std::span<const std::byte> take(size_t size);
  template <typename T>
  T take();
  void takeParameter(size_t index, const foothill_parameter &parameter);
  void takeResult();
  /// Reads the rest of a memref's descriptor, and returns the address of its first element.
  const std::byte *takeDescriptor(const foothill_parameter &parameter, const std::string &name,
                                  std::vector<int64_t> &shape);

  std::span<const std::byte> packed;
  size_t position = 0;
  bool isGraph = false; ///< Then the addresses for its results follow its arguments.
  const Memory &memory;
  std::deque<std::vector<int64_t>> shapes;
  std::deque<uint64_t> scalars;
  std::vector<const void *> results;
};

} // namespace foothill::acl
