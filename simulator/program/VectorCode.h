// A vector function (VF) in a Program: steps on vector and predicate registers, in counted loops.
//
// Its scalar work is a Routine of its own, which runs ahead and supplies each address, count and
// scalar operand through a numbered slot. A step takes the next value of its slot each time it
// runs.
#pragma once

#include "models/DType.h"
#include "models/InstructionSet.h"
#include "models/vf/Parameters.h"

#include <string>
#include <vector>

namespace foothill::vf {

inline constexpr uint32_t absent = ~0u;

// Registers are numbered through: vectors, predicates, then the slots of the spill stack.
inline constexpr uint32_t firstPredicate = 32;
inline constexpr uint32_t firstSpillSlot = firstPredicate + 8;
inline constexpr uint32_t registerCount = firstSpillSlot + 24;

/// A register as one step sees it. A predicate has the type i1.
struct Register {
  uint32_t index = absent; ///< A source that has none stands for the step's scalar in each lane.
  DType type = DType::I1;
  uint16_t lanes = 0;

  explicit operator bool() const { return index != absent; }
  /// On the host, where a lane of a predicate takes a byte.
  unsigned bytes() const { return lanes * byteWidth(type); }
  bool operator==(const Register &) const = default;
};

/// The element of memory, or the lane of the sources, that goes with lane i.
struct LaneMap {
  enum class Kind : uint8_t {
    Every,  ///< start + i * factor
    Spread, ///< start + i / factor if i % factor is `phase`, and otherwise none
    Repeat, ///< i / factor
    Cycle,  ///< i % factor
    Zip,    ///< start + i / 2 + i % 2 * factor
    Blocks, ///< i / factor * stride + i % factor, with the step's stride
  };

  Kind kind = Kind::Every;
  int16_t factor = 1;
  int16_t phase = 0;
  int16_t start = 0;

  bool operator==(const LaneMap &) const = default;
};
inline constexpr std::string_view laneMapNames[] = {"every", "spread", "repeat",
                                                    "cycle", "zip",    "blocks"};
constexpr const auto &enumNames(LaneMap::Kind) { return laneMapNames; }

/// Lanes of a result that are outside the mask, or that the map gives nothing, become 0.
enum class Op : uint8_t {
  Loop,      ///< Runs the next `length` steps `scalar` times.
  Branch,    ///< The same, once or not at all.
  Barrier,   ///< Of the kind `barrier`.
  Mask,      ///< Sets each `map.factor`-th of the first `scalar` lanes, or of `map.start` lanes.
  Iota,      ///< `scalar` + i * `map.factor`.
  Move,      ///< A copy, a broadcast of the scalar, a spill or a reload.
  Compute,   ///< `function` of the sources.
  MulAdd,    ///< sources[0] + sources[1] * sources[2], rounded once.
  ExpDiff,   ///< exp(sources[0] - sources[1]).
  AbsDiff,   ///< |sources[0] - sources[1]|.
  LeakyRelu, ///< sources[0], times sources[1] unless it is positive.
  Select,    ///< sources[0] in the mask's lanes, and sources[1] in the others.
  Convert,   ///< Of the lanes that `map` picks, by `rounding` and `saturate`.
  Shuffle,   ///< By `map`, plus `scalar` if there is one, from the sources end to end.
  Squeeze,   ///< The mask's lanes, moved to the front.
  Reduce,    ///< Folds the mask's lanes by `function` into lane 0.
  Load,      ///< By `map`. `scalar` is the place of the first element in its buffer, in bits.
  Store,     ///< Likewise, of sources[0].
  Gather,    ///< Lane i is sources[0][i] elements past that place.
  Scatter,   ///< Likewise, of sources[1].
};
FOOTHILL_ENUM_NAMES(Op, "loop", "branch", "barrier", "mask", "iota", "move", "compute", "mul_add",
                    "exp_diff", "abs_diff", "leaky_relu", "select", "convert", "shuffle", "squeeze",
                    "reduce", "load", "store", "gather", "scatter")

struct Step {
  Op op = Op::Move;
  std::string name; ///< Its key in the target's table of timings, as in "vadds".
  Register result;
  std::vector<Register> sources;
  /// With as many lanes as the result or the stored value, or else one for each mapped element.
  Register mask;
  uint32_t scalar = absent; ///< A slot.
  uint32_t stride = absent; ///< A slot, in elements.
  uint32_t view = 0;        ///< Among the call's inputs if it reads, and its outputs if it writes.
  uint32_t length = 0;
  LaneMap map;
  Function function = Function::Copy;
  Rounding rounding = Rounding::NearestEven;
  uint8_t barrier = 0; ///< The vendor's number, from 0 for VV_ALL to 15 for ST_ST.
  bool saturate = false;
  bool unaligned = false; ///< The access may start on any element, and takes two instructions.
  bool isScalar = false;  ///< It stands for an instruction on scalar registers.
  bool isHalf = false;    ///< It gives one result of an instruction that has two.
  uint32_t origin = absent;

  bool hasBody() const { return op == Op::Loop || op == Op::Branch; }
  bool isIndexed() const { return op == Op::Gather || op == Op::Scatter; }
  bool reads() const { return op == Op::Load || op == Op::Gather; }
  bool writes() const { return op == Op::Store || op == Op::Scatter; }
  bool operator==(const Step &) const = default;
};

struct Code {
  uint32_t routine = 0; ///< Index into Program::routines. It gives the name and the parameters.
  uint32_t slots = 0;
  std::vector<Step> steps;

  bool operator==(const Code &) const = default;
};

} // namespace foothill::vf
