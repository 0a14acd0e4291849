// The synchronisation problem and its solution, apart from the IR. docs/synchronisation.md explains
// the method.
#pragma once

#include "compiler/Transforms/Sync/Footprint.h"
#include "models/Architecture.h"

#include <array>
#include <optional>

namespace foothill::sync {

/// A pipe of a core. The lanes of a block's vector cores follow those of its cube core; a problem
/// within one core uses only the first `pipeCount`.
using Lane = uint8_t;
using LaneSet = uint16_t;
using IdSet = uint32_t;
inline constexpr unsigned laneCount = 2 * pipeCount;
inline constexpr LaneSet allLanes = (1u << laneCount) - 1;

constexpr Lane laneOf(Pipe pipe, bool secondCore = false) {
  return static_cast<Lane>(pipe) + (secondCore ? pipeCount : 0);
}
constexpr Pipe pipeOf(Lane lane) { return static_cast<Pipe>(lane % pipeCount); }
constexpr bool onSecondCore(Lane lane) { return lane >= pipeCount; }
constexpr LaneSet only(Lane lane) { return 1u << lane; }

struct Access {
  int footprint = none;
  Lane lane = 0;
  bool writes = false;
  bool interlocked = false; ///< The hardware orders any two of these, as it does with unit flags.

  auto operator<=>(const Access &) const = default;
};

/// A fence is a barrier on all pipes.
enum class SyncKind : uint8_t { Set, Wait, Barrier, Fence };

/// Synchronisation that the kernel already has.
struct Given {
  SyncKind kind = SyncKind::Fence;
  Lane from = 0;
  Lane to = 0;
  Linear id;
};

/// An op. One with bodies is a loop if they are in a loop of their own, and otherwise a branch,
/// which runs at most one of them.
struct Step {
  std::vector<Access> accesses;
  std::vector<int> bodies;
  std::optional<Given> given;
};

/// Steps that run one after another, all of them or none.
struct Sequence {
  std::vector<Step> steps;
  int loop = none; ///< The innermost loop around it.
};

struct Rules {
  /// For each lane, the lanes whose later work needs no help to follow its work.
  std::array<LaneSet, laneCount> ordered{};
  /// For each lane, the other lanes that a wait on it holds up.
  std::array<LaneSet, laneCount> stalls{};
  /// The ids that are free, by source and destination. A pair with none gets fences.
  std::array<std::array<IdSet, laneCount>, laneCount> ids{};
  /// Whether a flag may stay raised while other steps run.
  bool lastingFlags = true;
  bool loopsRun = false; ///< Whether every loop is taken to run at least once.
  /// If not 0, flags are counters that hold this many sets, and all pairs draw on `sharedIds`.
  unsigned counterLimit = 0;
  IdSet sharedIds = 0;
};

struct Problem {
  Geometry geometry;
  std::vector<Sequence> sequences; ///< The first is the kernel's body.
  Rules rules;
};

/// Holds the work of `to` from step `target` on until that of `from` up to step `source` is done.
struct Edge {
  enum Kind : uint8_t { Flag, Barrier, Fence };

  Kind kind = Flag;
  int sequence = 0;
  int source = 0;
  int target = 0;
  Lane from = 0;
  Lane to = 0;
  /// The source is in the previous run of the sequence: with a rotor, the previous run in which it
  /// had the same value; with credits, that many runs ago.
  bool carried = false;
  int rotor = none; ///< On an edge that is not carried, it only varies the id.
  int credits = 1;
  bool outruns = false; ///< A carried set may come before the wait of its own run.
};

struct Place {
  int sequence = 0;
  int step = 0;
  bool after = false;

  auto operator<=>(const Place &) const = default;
};

/// An op to add. It has one id, or one for each value of its rotor.
struct Insertion {
  Place place;
  SyncKind kind = SyncKind::Fence;
  Lane from = 0;
  Lane to = 0;
  std::vector<unsigned> ids;
  int rotor = none;
};

/// Edges that order every pair of conflicting accesses, without those that others imply.
std::vector<Edge> findEdges(const Problem &problem);

/// Turns edges into ops, in program order at each place. Where ids run out it orders more than it
/// was asked to. Only counters can fail, as they have no fence to fall back on.
std::optional<std::vector<Insertion>> assignFlags(const Problem &problem,
                                                  const std::vector<Edge> &edges);

} // namespace foothill::sync
