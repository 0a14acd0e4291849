/* Foothill's C API: compile or load a kernel, run it on the simulator, and read the report.
 * Later versions only add to it. Any thread may call any function, and several threads may launch
 * one kernel at once. Strings and tensors that an object gives out live as long as it does. */
#ifndef FOOTHILL_FOOTHILL_H
#define FOOTHILL_FOOTHILL_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* NOLINTBEGIN(modernize-use-using) */

/* The same as the exit status of the `foothill` program. */
typedef enum foothill_status {
  FOOTHILL_OK = 0,
  FOOTHILL_FOUND_ERROR = 1, /* The kernel ran, and has an error finding such as a race. */
  FOOTHILL_BAD_INPUT = 2    /* Nothing was made. */
} foothill_status;

typedef enum foothill_dtype {
  FOOTHILL_BOOL = 0, /* One byte each. */
  FOOTHILL_I8 = 1,
  FOOTHILL_I16 = 2,
  FOOTHILL_I32 = 3,
  FOOTHILL_I64 = 4,
  FOOTHILL_U8 = 5,
  FOOTHILL_U16 = 6,
  FOOTHILL_U32 = 7,
  FOOTHILL_U64 = 8,
  FOOTHILL_F8E4M3 = 9,
  FOOTHILL_F8E5M2 = 10,
  FOOTHILL_F16 = 11,
  FOOTHILL_BF16 = 12,
  FOOTHILL_F32 = 13,
  FOOTHILL_F64 = 14
} foothill_dtype;

/* Dense and row-major, in the host's memory. A scalar has rank 0. */
typedef struct foothill_tensor {
  void *data;
  foothill_dtype dtype;
  int32_t rank;
  const int64_t *shape;
} foothill_tensor;

typedef enum foothill_parameter_kind {
  FOOTHILL_SCALAR = 0,
  FOOTHILL_TENSOR = 1,
  FOOTHILL_POINTER = 2 /* The kernel sees only the address, so any shape will do. */
} foothill_parameter_kind;

typedef struct foothill_parameter {
  const char *name;
  foothill_parameter_kind kind;
  foothill_dtype dtype;
  int32_t rank;
  const int64_t *shape; /* An extent of -1 is given by each launch. */
} foothill_parameter;

/* All zeros are the defaults. Start from FOOTHILL_OPTIONS_INIT. */
typedef struct foothill_options {
  size_t size;     /* sizeof(foothill_options), so that the struct can grow. */
  int64_t grid[3]; /* The blocks. Zeros leave the choice to the compiler. */
  uint64_t max_instructions;
  uint32_t threads; /* Host threads; 0 is one for each processor. */
  uint32_t flags;
} foothill_options;

#define FOOTHILL_OPTIONS_INIT {sizeof(foothill_options), {0, 0, 0}, 0, 0, 0}
#define FOOTHILL_NO_CHECK 1u
#define FOOTHILL_NO_TIMING 2u

typedef struct foothill_kernel foothill_kernel;
typedef struct foothill_run foothill_run;

/* NOLINTEND(modernize-use-using) */

const char *foothill_version(void);
/* Why this thread's latest call that did not give FOOTHILL_OK did not. */
const char *foothill_last_error(void);
size_t foothill_dtype_size(foothill_dtype dtype);

/* Compiles an MLIR file with the `foothill` program of the same installation. `flags` are further
 * options of `foothill compile`, such as "--target=Ascend910B4", and end with NULL; it may be NULL.
 */
foothill_status foothill_compile(const char *path, const char *const *flags,
                                 foothill_kernel **kernel);
/* Reads a Program. A NULL target is the one that it was compiled for. */
foothill_status foothill_load(const void *bytes, size_t size, const char *target,
                              foothill_kernel **kernel);
void foothill_kernel_free(foothill_kernel *kernel);

const char *foothill_kernel_name(const foothill_kernel *kernel);
const char *foothill_kernel_target(const foothill_kernel *kernel);
size_t foothill_kernel_parameter_count(const foothill_kernel *kernel);
/* NULL past the last. */
const foothill_parameter *foothill_kernel_parameter(const foothill_kernel *kernel, size_t index);
/* The device function's own arguments, a letter each: u the next parameter, r the address for the
 * next result, s an address that Foothill supplies, x, y and z the grid in 32 bits, n and N the
 * number of blocks in 32 and 64 bits. Empty for a graph, which the host launches kernel by kernel.
 */
const char *foothill_kernel_slots(const foothill_kernel *kernel);

/* Runs on the arguments' own memory. `options` and `run` may be NULL. A run is made unless the
 * status is FOOTHILL_BAD_INPUT. */
foothill_status foothill_launch(const foothill_kernel *kernel, const foothill_tensor *arguments,
                                size_t count, const foothill_options *options, foothill_run **run);
void foothill_run_free(foothill_run *run);

size_t foothill_run_result_count(const foothill_run *run);
/* NULL past the last. */
const foothill_tensor *foothill_run_result(const foothill_run *run, size_t index);
/* Simulated; 0 with FOOTHILL_NO_TIMING. */
uint64_t foothill_run_cycles(const foothill_run *run);
double foothill_run_time_us(const foothill_run *run);
/* What the `foothill` program would print: the kernel's prints, the findings, the summary. */
const char *foothill_run_prints(const foothill_run *run);
const char *foothill_run_findings(const foothill_run *run);
const char *foothill_run_summary(const foothill_run *run);
/* The whole report. */
const char *foothill_run_json(const foothill_run *run);

#ifdef __cplusplus
}
#endif

#endif
