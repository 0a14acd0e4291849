// Which bytes an access touches, and when two accesses can touch the same ones. Knows no IR.
#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <vector>

namespace foothill::sync {

/// Symbols, loops, footprints and sequences are indices into their tables, or `none`.
inline constexpr int none = -1;
inline constexpr int64_t unbounded = int64_t{1} << 50;

/// Both ends are included.
struct Bounds {
  int64_t low = -unbounded;
  int64_t high = unbounded;

  auto operator<=>(const Bounds &) const = default;
};

/// A constant plus multiples of symbols.
struct Linear {
  int64_t constant = 0;
  std::map<int, int64_t> terms;

  Linear operator+(const Linear &other) const;
  Linear operator*(int64_t factor) const;
  Linear operator-(const Linear &other) const { return *this + other * -1; }
  auto operator<=>(const Linear &) const = default;
};

/// An integer that is known only at run time.
struct Symbol {
  Bounds bounds;
  int loop = none; ///< The innermost loop in which it changes.
  /// Whether its value is at hand wherever it is used, so that it can choose among flag ids. Such a
  /// symbol, when it chooses among the slots of a buffer, is called a rotor.
  bool selects = false;
};

struct LoopInfo {
  int parent = none;
  int counter = none; ///< A symbol that differs between any two iterations.
};

/// Two symbols that together fix the dividend, as long as the divisor stays the same.
struct Division {
  Linear dividend;
  Linear divisor;
  int quotient = none;
  int remainder = none;
};

/// The points `start` + the sum of stride * [0, count) over the runs.
struct Axis {
  struct Run {
    int64_t stride = 1;
    int64_t count = 1;

    auto operator<=>(const Run &) const = default;
  };
  Linear start;
  std::vector<Run> runs;

  auto operator<=>(const Axis &) const = default;
};

/// An access in one system of coordinates. Different points of a frame are different bytes.
struct Chart {
  int frame = 0;
  std::vector<Axis> axes;

  auto operator<=>(const Chart &) const = default;
};

struct Footprint {
  /// Different memories never overlap, except that `anyGlobal` may be any that is above it.
  static constexpr int anyGlobal = 16;

  int memory = anyGlobal;
  Bounds bytes;
  int loop = none;  ///< The innermost loop around the access.
  int rotor = none; ///< If there is one, the access is here only when it equals `slot`.
  int slot = 0;
  std::vector<Chart> charts; ///< Each contains the access.

  auto operator<=>(const Footprint &) const = default;
};

/// When a footprint can share bytes with another.
struct Overlap {
  int other = none;
  bool sameIteration = false; ///< Of every loop that is around both.
  int carrier = none;         ///< The innermost loop between whose iterations they can.
  int rotor = none;           ///< They can only when this has the same value for both.
};

/// The most slots that a rotor can choose among.
inline constexpr int64_t maxSlots = 8;

struct Geometry {
  std::vector<Symbol> symbols;
  std::vector<LoopInfo> loops;
  std::vector<Division> divisions;
  std::vector<Footprint> footprints;

  Bounds boundsOf(const Linear &value) const;
  Bounds boundsOf(const Axis &axis) const;
  /// Whether `inner` is `outer` or inside it. `none` is around everything.
  bool encloses(int outer, int inner) const;
  int slotsOf(int rotor) const { return rotor == none ? 1 : symbols[rotor].bounds.high + 1; }

  /// For each footprint, those that it may overlap, itself among them. Errs towards overlap.
  std::vector<std::vector<Overlap>> findOverlaps() const;
};

} // namespace foothill::sync
