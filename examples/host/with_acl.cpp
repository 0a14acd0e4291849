// Launches axpy with the calls that a host program uses on a device.
#include "acl/acl.h"
#include "runtime/rt.h"

#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <iterator>
#include <numeric>
#include <vector>

// The library has printed why.
static void check(int status) {
  if (status != ACL_SUCCESS)
    std::exit(1);
}

static void *copyToDevice(const std::vector<float> &values) {
  const size_t bytes = values.size() * sizeof(float);
  void *address = nullptr;
  check(aclrtMalloc(&address, bytes, ACL_MEM_MALLOC_HUGE_FIRST));
  check(aclrtMemcpy(address, bytes, values.data(), bytes, ACL_MEMCPY_HOST_TO_DEVICE));
  return address;
}

int main(int argc, char **argv) {
  aclrtStream stream;
  aclrtEvent start, end;
  check(aclInit(nullptr));
  check(aclrtSetDevice(0));
  check(aclrtCreateStream(&stream));
  check(aclrtCreateEvent(&start));
  check(aclrtCreateEvent(&end));

  std::ifstream file(argc > 1 ? argv[1] : "axpy.o", std::ios::binary);
  const std::vector<char> code(std::istreambuf_iterator<char>(file), {});
  const rtDevBinary_t binary = {RT_DEV_BINARY_MAGIC_ELF_AIVEC, 0, code.data(), code.size()};
  const char *name = "axpy";
  void *handle = nullptr;
  check(rtDevBinaryRegister(&binary, &handle));
  check(rtFunctionRegister(handle, name, name, name, 0));

  std::vector<float> x(4096), y(4096, 1);
  std::iota(x.begin(), x.end(), 0);
  struct {
    float a;
    void *x;
    void *y;
  } arguments = {2, copyToDevice(x), copyToDevice(y)};

  check(aclrtRecordEvent(start, stream));
  check(rtKernelLaunch(name, 4, &arguments, sizeof arguments, nullptr, stream));
  check(aclrtRecordEvent(end, stream));
  check(aclrtSynchronizeStream(stream));

  const size_t bytes = y.size() * sizeof(float);
  float milliseconds = 0;
  check(aclrtMemcpy(y.data(), bytes, arguments.y, bytes, ACL_MEMCPY_DEVICE_TO_HOST));
  check(aclrtEventElapsedTime(&milliseconds, start, end));
  size_t wrong = 0;
  for (size_t i = 0; i < y.size(); ++i)
    wrong += y[i] != 2 * x[i] + 1;
  std::printf("%zu wrong, %.2f us simulated\n", wrong, milliseconds * 1000);

  check(aclrtFree(arguments.x));
  check(aclrtFree(arguments.y));
  check(aclrtDestroyEvent(start));
  check(aclrtDestroyEvent(end));
  check(aclrtDestroyStream(stream));
  check(aclrtResetDevice(0));
  check(aclFinalize());
  return wrong != 0;
}
