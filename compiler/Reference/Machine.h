// What the compiled reference runs on: memory, the cores of each block, and their flags.
#pragma once

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"

#include <cstdint>
#include <vector>

namespace foothill::reference {

/// More than any on-chip memory, even with a byte for each of its bits. The UBs of a block's vector
/// cores lie this far apart.
inline constexpr size_t localBytes = 256 << 20;

/// A function that each block runs, once for each of its sub-blocks.
struct CoreCode {
  void (*function)() = nullptr;
  unsigned subBlocks = 1;
};

/// Why a run stopped early. It lies in memory that the parent process can read.
struct Stop {
  enum Cause : int32_t { None, OtherShape, Deadlock, OutOfMemory };
  Cause cause = None;
  int32_t result = 0; ///< The one that has another shape.
};

struct Launch {
  std::vector<CoreCode> cores;
  int64_t blocks = 1;
  /// What compiled code reads with `word(i)`: scalars and the addresses of arrays.
  std::vector<uint64_t> words;
  /// Which perturbed evaluation this is.
  uint32_t sample = 0;
  /// If not 0, the seed of the bytes that new memory holds in place of zeros.
  uint32_t garbage = 0;
  Stop *stop = nullptr;
  /// The most bytes that the cores may hold at once.
  size_t memoryLimit = SIZE_MAX;
};

/// Runs each core until it ends or must wait, lowest block first. Call it in a child process: it
/// exits when the run must stop.
void runCores(const Launch &launch);

/// A function that compiled code may call.
struct Service {
  llvm::StringLiteral name;
  void *address;
};
llvm::ArrayRef<Service> services();

} // namespace foothill::reference
