/* The part of the Ascend runtime that registers and launches a kernel, on Foothill's simulator.
 * A binary is a Program that `foothill compile` wrote. */
#ifndef FOOTHILL_RUNTIME_RT_H
#define FOOTHILL_RUNTIME_RT_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define RT_ERROR_NONE 0

/* A Program says for itself which cores it needs, so these are all alike. */
#define RT_DEV_BINARY_MAGIC_ELF 0x43554245U
#define RT_DEV_BINARY_MAGIC_ELF_AIVEC 0x41415246U
#define RT_DEV_BINARY_MAGIC_ELF_AICUBE 0x41494343U

/* NOLINTBEGIN(modernize-use-using) */
typedef int32_t rtError_t;
typedef void *rtStream_t;
typedef struct rtSmDesc rtSmDesc_t;

typedef struct rtDevBinary {
  uint32_t magic;
  uint32_t version;
  const void *data;
  uint64_t length;
} rtDevBinary_t;
/* NOLINTEND(modernize-use-using) */

rtError_t rtSetDevice(int32_t device);
rtError_t rtStreamCreate(rtStream_t *stream, int32_t priority);
rtError_t rtStreamDestroy(rtStream_t stream);
rtError_t rtStreamSynchronize(rtStream_t stream);
/* The address that a mixed kernel takes as its FFTS argument. */
rtError_t rtGetC2cCtrlAddr(uint64_t *address, uint32_t *length);

rtError_t rtDevBinaryRegister(const rtDevBinary_t *binary, void **handle);
rtError_t rtDevBinaryUnRegister(void *handle);
/* Makes `stub`, which may be any address, stand for the binary's kernel of that name. */
rtError_t rtFunctionRegister(void *handle, const void *stub, const char *stubName,
                             const void *kernelName, uint32_t mode);
/* `arguments` are packed as in a C struct. `unused` must be NULL. */
rtError_t rtKernelLaunch(const void *stub, uint32_t blocks, void *arguments, uint32_t size,
                         rtSmDesc_t *unused, rtStream_t stream);

#ifdef __cplusplus
}
#endif

#endif
