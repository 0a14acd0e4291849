#pragma once

#include "models/Cost.h"
#include "simulator/program/Issued.h"

namespace foothill {

/// The costs of the vector instructions that one thread has lately issued for one Program and
/// target. A loop comes back to the same few operands, on every core.
class VectorCostCache {
public:
  template <typename Compute>
  Cost costOf(const Issued &issued, Compute compute) {
    Key key;
    if (!key.describe(issued))
      return compute();
    if (entries.empty())
      entries.resize(size_t{1} << indexBits);
    Entry &entry = entries[key.hash >> (64 - indexBits)];
    if (entry.key != key)
      entry = {key, compute()};
    return entry.cost;
  }

private:
  static constexpr unsigned indexBits = 9;

  struct Key {
    /// Returns false if the operands have too many axes.
    bool describe(const Issued &issued);
    bool operator==(const Key &other) const;

    const Instruction *instruction = nullptr;
    uint64_t hash = 0;
    size_t length = 0;
    std::array<int64_t, 26> words;
  };
  struct Entry {
    Key key;
    Cost cost;
  };

  std::vector<Entry> entries;
};

} // namespace foothill
