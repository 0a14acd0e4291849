// Which loads and stores of a vector function can touch the same elements, and the barriers that
// order them.
#pragma once

#include "compiler/Transforms/VF/Code.h"

namespace foothill::vfir {

struct Access {
  Access(const Frame &frame, const Node &node);

  unsigned view;
  llvm::SmallVector<Index, 2> indices;
  Reach reach;
  int64_t width; ///< Along the last axis.
  bool isStore;
  Register value;
};

/// In program order, those in inner loops included.
llvm::SmallVector<Access> accessesOf(const Frame &frame, llvm::ArrayRef<Node> code);

/// Whether they may share an element in one trip of the loops that are around both.
bool mayMeet(const Frame &frame, const Access &a, const Access &b);
/// Whether they may share an element in different trips. `a` is in the one loop and `b` in the
/// other, which has the same bounds or is the same loop.
bool mayMeetAcross(const Frame &frame, const Access &a, const Node &loopOfA, const Access &b,
                   const Node &loopOfB);
/// Whether they are sure to take the same elements.
bool isSamePlace(const Frame &frame, const Access &a, const Access &b);

/// Whether no trip of the loop touches what another stores.
bool hasIndependentTrips(const Frame &frame, const Node &loop);

using ViewPair = std::pair<unsigned, unsigned>;

/// The pairs of a loaded and a stored view that could lie at one address with no barrier added.
/// `finished` is the same code after unrolling, which may have made a load again after its store.
llvm::SmallVector<ViewPair> findInPlace(const Frame &frame, const Code &code, const Code &finished);

/// Adds barriers, each as far out of the loops as it can stand, to code that has none. The hardware
/// orders a store after a load whose value it depends on, and nothing else.
void placeBarriers(const Frame &frame, Code &code);

} // namespace foothill::vfir
