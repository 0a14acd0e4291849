// What `--verify` compares with: the input, evaluated through stock MLIR's lowering to LLVM.
#pragma once

#include "models/DType.h"

#include "mlir/IR/BuiltinOps.h"

#include <array>
#include <string>
#include <vector>

namespace foothill {

inline constexpr unsigned defaultVerifySeconds = 60;

/// A row-major array in host memory, or a scalar. An i1 takes one byte.
struct HostValue {
  DType type = DType::F32;
  std::vector<int64_t> shape;
  /// Null for a scalar argument. Never written to.
  const void *data = nullptr;
  /// A scalar's bits, in the low end.
  uint64_t bits = 0;
};

/// One run of the simulator. A memref with a strided layout is given as the flat storage behind it.
struct SimulatedRun {
  /// The user's arguments as they were before the run: no FFTS, lock, workspace or grid.
  std::vector<HostValue> arguments;
  /// For each argument, what it held afterwards. Null `data` says that it was not written.
  std::vector<HostValue> finalArguments;
  /// The returned values. A scalar has `bits` or `data`.
  std::vector<HostValue> results;
  /// The blocks of a kernel that asks for its block index or program id.
  std::array<int64_t, 3> grid = {1, 1, 1};
  unsigned vectorCoresPerBlock = 2;
  /// How long to look for roundings that explain the differences, before giving no verdict.
  unsigned mostSeconds = defaultVerifySeconds;
};

struct Verdict {
  bool ok = true;
  double maxAbsError = 0;
  /// The element that is furthest beyond its tolerance. Empty if `ok`.
  std::string worst;
  /// "llvm", or "program-order" for HIVM on memrefs, which has no higher level.
  std::string reference;
  /// Elements that differ but that the input gives no value, because it reads unwritten memory.
  uint64_t undefined = 0;
};

/// Evaluates the entry of `input`, and compares. Call it only if the simulator
/// found no access out of bounds. What cannot be evaluated is reported as a diagnostic.
mlir::FailureOr<Verdict> verifyRun(mlir::ModuleOp input, const SimulatedRun &run);

} // namespace foothill
