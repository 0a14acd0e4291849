#pragma once

#include "models/DType.h"
#include "models/InstructionSet.h"

#include <array>
#include <memory>
#include <string>
#include <vector>

namespace foothill {

struct Capabilities;
struct CostParameters;

struct MemorySpec {
  uint64_t bytes = 0;
  unsigned alignment = 1;
};

/// How a generation orders its pipes and cores.
struct SyncRules {
  unsigned flagIds = 0;        ///< For each ordered pair of pipes.
  unsigned crossFlagIds = 0;   ///< Higher bits of an id are dropped.
  unsigned crossFlagLimit = 0; ///< The most sets that a cross-core flag can hold.
  /// Pipes whose instructions wait for earlier ones of the same pipe with no barrier.
  std::array<bool, pipeCount> ordersItself{};
  /// Whether a cross-core wait holds the scalar unit, and so every pipe, or only the pipe it names.
  bool crossWaitStopsIssue = true;
  bool hasPairedFlags = false; ///< Those of SyncScope::Pair.
  unsigned mutexIds = 0;

  /// Each core has a counter for each id, and behind those the counters of its paired flags.
  unsigned crossCounters() const { return 3 * crossFlagIds; }
  unsigned crossIds(SyncScope scope, CoreKind core) const {
    return scope == SyncScope::Pair && core == CoreKind::Cube ? 2 * crossFlagIds : crossFlagIds;
  }
  unsigned crossCounter(SyncScope scope, CoreKind core, uint64_t id) const {
    return (scope == SyncScope::Pair ? crossFlagIds : 0) + id % crossIds(scope, core);
  }
};

/// One chip. Code asks it what it can do and what that costs, and never looks at its name.
struct Target {
  std::string name;
  unsigned clockMHz = 0;
  unsigned cubeCores = 0;
  unsigned vectorCores = 0;
  uint64_t l2Bytes = 0;
  unsigned scalarCacheLineBytes = 0;
  /// Whether vector work goes through a register file, as on the Ascend 950.
  bool registerBased = false;
  /// The threads that the vector unit runs in step in SIMT mode; 0 if it has no such mode.
  unsigned warpThreads = 0;
  SyncRules sync;
  std::array<MemorySpec, enumCount<Space>> memories{};
  std::shared_ptr<const Capabilities> capabilities;
  std::shared_ptr<const CostParameters> costs; ///< See models/CostParameters.h.

  const MemorySpec &memory(Space space) const { return memories[static_cast<size_t>(space)]; }
  unsigned vectorCoresPerBlock() const { return vectorCores / cubeCores; }

  bool hasPipe(CoreKind core, Pipe pipe) const;
  bool hasFlag(CoreKind core, Pipe from, Pipe to) const;
  bool hasPath(Space from, Space to) const;
  /// Whether the vector unit, or the library routines that stand beside it, has an instruction on
  /// inputs of this type. Sort, Gather and Arange take Function::Copy.
  bool hasVectorOp(Opcode opcode, Function function, DType type) const;
  /// Whether that instruction is a library loop over single elements, and so many times slower.
  bool isEmulated(Opcode opcode, Function function, DType type) const;
  /// Whether the vector unit converts in one step.
  bool hasConversion(DType from, DType to, Rounding rounding) const;
  /// The type in which the cube unit accumulates products of this type, if it multiplies it.
  std::optional<DType> cubeAccumulator(DType input) const;
};

/// A built-in target by name, in any case, or the TOML file at a path. Throws InputError.
Target loadTarget(const std::string &nameOrPath);

/// Every setting of such a target with its source, as a TOML file that stands alone.
std::string describeTarget(const std::string &nameOrPath);

std::vector<std::string> builtInTargetNames();

inline constexpr char defaultTargetName[] = "Ascend910B1";

} // namespace foothill
