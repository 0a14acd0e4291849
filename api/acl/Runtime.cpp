#include "runtime/rt.h"

#include "api/acl/PackedArguments.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>

using namespace foothill::acl;

namespace {

std::string lastError() {
  std::string message = foothill_last_error();
  std::string_view severity = "error: ";
  return message.substr(message.starts_with(severity) ? severity.size() : 0);
}

/// The halves of a mixed kernel have its name and a suffix.
std::string_view withoutCore(std::string_view name) {
  for (std::string_view suffix : {"_mix_aic", "_mix_aiv"})
    if (name.ends_with(suffix))
      name.remove_suffix(suffix.size());
  return name;
}

void launch(Device &device, const foothill_kernel *kernel, const PackedArguments &arguments) {
  foothill_options options = FOOTHILL_OPTIONS_INIT;
  std::ranges::copy(arguments.grid, options.grid);
  foothill_run *made = nullptr;
  foothill_status status =
      foothill_launch(kernel, arguments.tensors.data(), arguments.tensors.size(), &options, &made);
  std::unique_ptr<foothill_run, decltype(&foothill_run_free)> run(made, foothill_run_free);
  if (!run)
    throw Failure(lastError());
  device.clockUs += foothill_run_time_us(made);
  std::fputs(foothill_run_prints(made), stdout);
  std::fputs(foothill_run_findings(made), stderr);
  if (const char *wanted = std::getenv("FOOTHILL_SUMMARY"); wanted && *wanted && *wanted != '0')
    std::fputs(foothill_run_summary(made), stderr);
  if (status != FOOTHILL_OK)
    throw Failure(std::string("'") + foothill_kernel_name(kernel) + "' has the errors above",
                  ACL_ERROR_RT_AICORE_EXCEPTION);
  arguments.deliverResults(made);
}

} // namespace

rtError_t rtSetDevice(int32_t device) { return aclrtSetDevice(device); }

rtError_t rtStreamCreate(rtStream_t *stream, int32_t) { return aclrtCreateStream(stream); }

rtError_t rtStreamDestroy(rtStream_t stream) { return aclrtDestroyStream(stream); }

rtError_t rtStreamSynchronize(rtStream_t stream) { return aclrtSynchronizeStream(stream); }

rtError_t rtGetC2cCtrlAddr(uint64_t *address, uint32_t *length) {
  return call(__func__, [&](Device &) {
    require(address && length, "there is no place for the address and the length");
    // The simulator keeps the flags between cores itself, and never looks at this.
    static const uint64_t unused = 0;
    *address = reinterpret_cast<uintptr_t>(&unused);
    *length = sizeof unused;
  });
}

rtError_t rtDevBinaryRegister(const rtDevBinary_t *binary, void **handle) {
  return call(__func__, [&](Device &device) {
    require(binary && binary->data, "there is no binary");
    const char *target = std::getenv("FOOTHILL_TARGET");
    foothill_kernel *kernel = nullptr;
    if (foothill_load(binary->data, binary->length, target && *target ? target : nullptr,
                      &kernel) != FOOTHILL_OK)
      throw Failure(lastError());
    device.binaries.create(handle, Kernel(kernel, foothill_kernel_free));
  });
}

rtError_t rtDevBinaryUnRegister(void *handle) {
  return call(__func__, [&](Device &device) {
    const Kernel &kernel = device.binaries[handle];
    std::erase_if(device.functions, [&](const auto &entry) { return entry.second == kernel; });
    device.binaries.destroy(handle);
  });
}

rtError_t rtFunctionRegister(void *handle, const void *stub, const char *stubName,
                             const void *kernelName, uint32_t) {
  return call(__func__, [&](Device &device) {
    const Kernel &kernel = device.binaries[handle];
    const char *wanted = kernelName ? static_cast<const char *>(kernelName) : stubName;
    require(stub && wanted, "it needs a stub and a name");
    std::string name = foothill_kernel_name(kernel.get());
    require(withoutCore(name) == withoutCore(wanted),
            "the binary holds '" + name + "', and no '" + wanted + "'");
    device.functions[stub] = kernel;
  });
}

rtError_t rtKernelLaunch(const void *stub, uint32_t blocks, void *arguments, uint32_t size,
                         rtSmDesc_t *unused, rtStream_t stream) {
  return call(__func__, [&](Device &device) {
    device.requireOpen();
    std::optional<Failure> &fault = device.stream(stream).fault;
    try {
      require(device.functions.contains(stub), "rtFunctionRegister has not been given this stub");
      require(blocks != 0, "there are no blocks");
      require(arguments || size == 0, "the arguments are null");
      require(!unused, "a descriptor of shared memory is not supported");
      const foothill_kernel *kernel = device.functions.at(stub).get();
      std::span packed(static_cast<const std::byte *>(arguments), size);
      launch(device, kernel, PackedArguments(kernel, blocks, packed, device.memory));
    } catch (const Failure &failure) {
      if (!fault)
        fault = failure;
      // As on a device, the host learns of a kernel's own fault when it synchronises.
      if (failure.status != ACL_ERROR_RT_AICORE_EXCEPTION)
        throw;
    }
  });
}
