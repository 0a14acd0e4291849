#pragma once

#include "simulator/timing/TimedInstruction.h"

#include <list>
#include <utility>

namespace foothill::execute {

/// What a core has issued in the rounds that have ended, and the timing model has yet to take.
class Backlog {
public:
  using Batch = std::vector<TimedInstruction>;

  bool empty() const { return batches.empty(); }
  size_t rounds() const { return batches.size(); }
  size_t parts() const { return partCount; }

  /// Takes what a round has issued, and leaves empty room in its place.
  void add(Batch &issued) {
    if (issued.empty())
      return;
    partCount += issued.size();
    batches.push_back(std::exchange(issued, std::exchange(spare, {})));
    issued.clear();
    issued.reserve(batches.back().size());
  }

  /// The oldest batch, which lasts until the next call; nothing if there is none.
  std::span<const TimedInstruction> take() {
    if (empty())
      return {};
    spare = std::exchange(lent, std::move(batches.front()));
    batches.pop_front();
    partCount -= lent.size();
    return lent;
  }

  bool isComplete = false; ///< The core will issue nothing more.
  bool isTimedToEnd = false;

private:
  std::list<Batch> batches;
  size_t partCount = 0;
  Batch lent;
  Batch spare;
};

} // namespace foothill::execute
