// The C API, and the ACL and runtime calls on top of it.

#include "acl/acl.h"
#include "foothill/foothill.h"
#include "runtime/rt.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <numeric>
#include <thread>
#include <unistd.h>

using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;

namespace {

constexpr char add[] = R"(
func.func @add(%x: tensor<?xf32>, %y: tensor<?xf32>) -> tensor<?xf32> {
  %sum = arith.addf %x, %y : tensor<?xf32>
  return %sum : tensor<?xf32>
})";

constexpr char copy[] = R"(
!global = memref<8xf32, #hivm.address_space<gm>>
!local = memref<8xf32, #hivm.address_space<ub>>
func.func @copy(%x: !global, %y: !global) attributes {hacc.entry} {
  %tile = memref.alloc() : !local
  hivm.hir.load ins(%x : !global) outs(%tile : !local)
  hivm.hir.store ins(%tile : !local) outs(%y : !global)
  return
})";

/// As Triton's adapter writes it. Each program fills 8 elements with a value that has its place.
constexpr char fillByGrid[] = R"(
func.func @fill(%locks: memref<?xi8>, %workspace: memref<?xi8>, %scale: i32, %y: memref<?xi32>,
                %nx: i32, %ny: i32, %nz: i32, %x_id: i32, %y_id: i32, %z_id: i32)
    attributes {SyncBlockLockArgIdx = 0, WorkspaceArgIdx = 1, global_kernel = "local", mix_mode = "aiv"} {
  %c8 = arith.constant 8 : i32
  %row = arith.muli %y_id, %nx : i32
  %place = arith.addi %row, %x_id : i32
  %first = arith.muli %place, %c8 : i32
  %offset = arith.index_cast %first : i32 to index
  %tens = arith.muli %y_id, %scale : i32
  %value = arith.addi %tens, %x_id : i32
  %empty = tensor.empty() : tensor<8xi32>
  %tile = linalg.fill ins(%value : i32) outs(%empty : tensor<8xi32>) -> tensor<8xi32>
  %part = memref.reinterpret_cast %y to offset: [%offset], sizes: [8], strides: [1]
      : memref<?xi32> to memref<8xi32, strided<[1], offset: ?>>
  bufferization.materialize_in_destination %tile in writable %part
      : (tensor<8xi32>, memref<8xi32, strided<[1], offset: ?>>) -> ()
  return
})";

class Api : public testing::Test {
protected:
  void SetUp() override {
    std::filesystem::create_directories(folder);
    ASSERT_EQ(aclrtSetDevice(0), ACL_SUCCESS);
  }
  void TearDown() override {
    std::filesystem::remove_all(folder);
    aclrtResetDevice(0);
  }

  std::string fileWith(const char *text) const {
    std::ofstream(folder / "kernel.mlir") << text;
    return folder / "kernel.mlir";
  }

  /// The name itself becomes the stub.
  void *registerKernel(const char *text, const char *name, const std::string &flags = "") const {
    std::string binary = folder / "kernel.o";
    std::string program =
        std::filesystem::canonical("/proc/self/exe").parent_path() / "../bin/foothill";
    std::string command = program + " compile " + fileWith(text) + " -o " + binary + flags;
    EXPECT_EQ(std::system(command.c_str()), 0);
    std::ifstream file(binary, std::ios::binary);
    std::string bytes(std::istreambuf_iterator<char>(file), {});
    rtDevBinary_t described{RT_DEV_BINARY_MAGIC_ELF, 0, bytes.data(), bytes.size()};
    void *handle = nullptr;
    EXPECT_EQ(rtDevBinaryRegister(&described, &handle), RT_ERROR_NONE);
    EXPECT_EQ(rtFunctionRegister(handle, name, name, name, 0), RT_ERROR_NONE);
    return handle;
  }

  template <typename T>
  static T *onDevice(const std::vector<T> &values) {
    void *address = nullptr;
    size_t bytes = values.size() * sizeof(T);
    EXPECT_EQ(aclrtMalloc(&address, bytes, ACL_MEM_MALLOC_HUGE_FIRST), ACL_SUCCESS);
    EXPECT_EQ(aclrtMemcpy(address, bytes, values.data(), bytes, ACL_MEMCPY_HOST_TO_DEVICE), 0);
    return static_cast<T *>(address);
  }

  template <typename T>
  static std::vector<T> fromDevice(const T *address, size_t count) {
    std::vector<T> values(count);
    size_t bytes = count * sizeof(T);
    EXPECT_EQ(aclrtMemcpy(values.data(), bytes, address, bytes, ACL_MEMCPY_DEVICE_TO_HOST), 0);
    return values;
  }

  /// What a call prints, which must fail.
  static std::string failureOf(const std::function<int()> &call) {
    testing::internal::CaptureStderr();
    EXPECT_NE(call(), ACL_SUCCESS);
    return testing::internal::GetCapturedStderr();
  }

  const std::filesystem::path folder =
      std::filesystem::temp_directory_path() / ("foothill-api-" + std::to_string(getpid()));
};

TEST_F(Api, AGraphGivesResultsToSeveralThreads) {
  const char *flags[] = {"--target=Ascend910B4", nullptr};
  foothill_kernel *kernel = nullptr;
  ASSERT_EQ(foothill_compile(fileWith(add).c_str(), flags, &kernel), FOOTHILL_OK);
  EXPECT_STREQ(foothill_kernel_target(kernel), "Ascend910B4");
  EXPECT_EQ(foothill_kernel_parameter(kernel, 1)->shape[0], -1);
  EXPECT_EQ(foothill_kernel_parameter(kernel, 2), nullptr);

  auto addTwice = [&](int64_t size) {
    std::vector<float> x(size, size);
    const foothill_tensor tensor{x.data(), FOOTHILL_F32, 1, &size};
    const foothill_tensor arguments[] = {tensor, tensor};
    foothill_run *run = nullptr;
    ASSERT_EQ(foothill_launch(kernel, arguments, 2, nullptr, &run), FOOTHILL_OK);
    const foothill_tensor *sum = foothill_run_result(run, 0);
    EXPECT_EQ(sum->shape[0], size);
    std::copy_n(static_cast<const float *>(sum->data), size, x.begin());
    EXPECT_THAT(x, Each(2 * size));
    EXPECT_THAT(foothill_run_json(run),
                HasSubstr("\"cycles\": " + std::to_string(foothill_run_cycles(run))));
    foothill_run_free(run);
  };
  {
    std::jthread first(addTwice, 5), second(addTwice, 3000), third(addTwice, 70);
  }
  foothill_kernel_free(kernel);
}

TEST_F(Api, BadInputAndFindingsHaveTheirStatus) {
  foothill_kernel *kernel = nullptr;
  EXPECT_EQ(foothill_compile(fileWith("func.func @f( {").c_str(), nullptr, &kernel),
            FOOTHILL_BAD_INPUT);
  EXPECT_THAT(foothill_last_error(), HasSubstr("kernel.mlir:1:"));
  EXPECT_EQ(foothill_load("\177ELF and more", 13, nullptr, &kernel), FOOTHILL_BAD_INPUT);

  const char *flags[] = {"--as-written", nullptr};
  ASSERT_EQ(foothill_compile(fileWith(copy).c_str(), flags, &kernel), FOOTHILL_OK);
  float x[8] = {}, y[8] = {};
  int64_t size = 8;
  foothill_tensor arguments[] = {{x, FOOTHILL_F32, 1, &size}, {y, FOOTHILL_F32, 1, &size}};
  EXPECT_EQ(foothill_launch(kernel, arguments, 2, nullptr, nullptr), FOOTHILL_FOUND_ERROR);
  EXPECT_THAT(foothill_last_error(), HasSubstr("read-after-write race"));
  foothill_options options = FOOTHILL_OPTIONS_INIT;
  options.flags = FOOTHILL_NO_CHECK;
  EXPECT_EQ(foothill_launch(kernel, arguments, 2, &options, nullptr), FOOTHILL_OK);
  EXPECT_EQ(foothill_launch(kernel, arguments, 1, &options, nullptr), FOOTHILL_BAD_INPUT);
  arguments[1].dtype = FOOTHILL_I32;
  EXPECT_EQ(foothill_launch(kernel, arguments, 2, &options, nullptr), FOOTHILL_BAD_INPUT);
  EXPECT_THAT(foothill_last_error(), HasSubstr("argument 1 (%y: 8xf32) cannot be 8xi32"));
  foothill_kernel_free(kernel);
}

TEST_F(Api, ARaceFailsItsOwnStreamOnce) {
  const char *name = "copy";
  void *handle = registerKernel(copy, name, " --as-written");
  std::array arguments{onDevice(std::vector<float>(8)), onDevice(std::vector<float>(8))};
  aclrtStream stream = nullptr;
  ASSERT_EQ(aclrtCreateStream(&stream), ACL_SUCCESS);
  EXPECT_THAT(failureOf([&] {
                EXPECT_EQ(rtKernelLaunch(name, 1, &arguments, sizeof arguments, nullptr, stream),
                          0);
                EXPECT_EQ(aclrtSynchronizeStream(nullptr), ACL_SUCCESS);
                return aclrtSynchronizeStream(stream);
              }),
              HasSubstr("kernel.mlir:7:3: error: read-after-write race"));
  EXPECT_EQ(aclrtSynchronizeStream(stream), ACL_SUCCESS);
  EXPECT_EQ(rtDevBinaryUnRegister(handle), RT_ERROR_NONE);
  EXPECT_THAT(failureOf([&] { return rtKernelLaunch(name, 1, &arguments, 16, nullptr, stream); }),
              HasSubstr("stub"));
  EXPECT_EQ(aclrtDestroyStream(stream), ACL_SUCCESS);
  EXPECT_THAT(failureOf([&] { return aclrtSynchronizeStream(stream); }), HasSubstr("destroyed"));
}

TEST_F(Api, ATritonKernelTakesItsHiddenArguments) {
  const char *name = "fill";
  registerKernel(fillByGrid, name);
  struct {
    void *locks, *workspace;
    int32_t scale;
    int32_t *y;
    int32_t grid[3];
  } arguments = {nullptr, nullptr, 10, onDevice(std::vector<int32_t>(48)), {3, 2, 1}};
  ASSERT_EQ(rtKernelLaunch(name, 6, &arguments, sizeof arguments, nullptr, nullptr), 0);
  std::vector<int32_t> y = fromDevice(arguments.y, 48);
  EXPECT_THAT((std::array{y[0], y[8], y[23], y[24], y[32], y[47]}),
              ElementsAre(0, 1, 2, 10, 11, 12));
  EXPECT_EQ(aclrtSynchronizeDevice(), ACL_SUCCESS);

  arguments.y += 8;
  EXPECT_THAT(failureOf([&] {
                rtKernelLaunch(name, 6, &arguments, sizeof arguments, nullptr, nullptr);
                return aclrtSynchronizeDevice();
              }),
              HasSubstr("[out-of-bounds]"));
}

TEST_F(Api, AGraphTakesDescriptorsAndAddressesForItsResults) {
  const char *name = "add";
  registerKernel(add, name);
  struct Descriptor {
    float *allocated, *aligned;
    int64_t offset, size, stride;
  };
  float *x = onDevice<float>({1, 2, 3, 4});
  struct {
    Descriptor x, y;
    float *sum;
  } arguments = {{x, x, 0, 3, 1}, {x, x, 1, 3, 1}, onDevice(std::vector<float>(3))};
  ASSERT_EQ(rtKernelLaunch(name, 1, &arguments, sizeof arguments, nullptr, nullptr), 0);
  EXPECT_THAT(fromDevice(arguments.sum, 3), ElementsAre(3, 5, 7));
}

TEST_F(Api, MistakesOfTheHostAreNamed) {
  const char *name = "copy";
  void *handle = registerKernel(copy, name);
  float host[8] = {};
  float *device = onDevice(std::vector<float>(8));
  auto launch = [&](std::vector<void *> arguments) {
    return failureOf([&] {
      rtKernelLaunch(name, 1, static_cast<void *>(arguments.data()), arguments.size() * 8, nullptr,
                     nullptr);
      return aclrtSynchronizeStream(nullptr);
    });
  };
  EXPECT_THAT(launch({device, host}), HasSubstr("argument 1 is not in allocated device memory"));
  EXPECT_THAT(launch({device, device + 1}), HasSubstr("has only 28 from there"));
  EXPECT_THAT(launch({device}), HasSubstr("more than the 8 bytes"));
  EXPECT_THAT(launch({device, device, device}), HasSubstr("was given 24"));
  EXPECT_THAT(failureOf([&] { return rtFunctionRegister(handle, host, "other", "other", 0); }),
              HasSubstr("holds 'copy'"));
  EXPECT_THAT(
      failureOf([&] { return aclrtMemcpy(device, 32, host, 32, ACL_MEMCPY_DEVICE_TO_HOST); }),
      HasSubstr("the destination is on the device"));
  EXPECT_THAT(failureOf([&] { return aclrtMemset(device, 64, 0, 33); }), HasSubstr("has 32 bytes"));
  EXPECT_THAT(failureOf([] { return aclrtSetDevice(1); }), HasSubstr("device 0 alone"));
  EXPECT_EQ(aclrtMemset(device, 32, 0x40, 32), ACL_SUCCESS);
  EXPECT_THAT(fromDevice(reinterpret_cast<uint32_t *>(device), 8), Each(0x40404040));
  EXPECT_EQ(aclrtFree(device), ACL_SUCCESS);
  EXPECT_THAT(failureOf([&] { return aclrtFree(device); }), HasSubstr("not the start"));
  EXPECT_THAT(aclGetRecentErrMsg(), HasSubstr("aclrtFree"));
}

} // namespace
