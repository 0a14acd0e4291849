#include "models/BankConflicts.h"

#include "models/Access.h"

#include <algorithm>

namespace foothill {

unsigned bankCycles(const BankRules &rules, std::span<const BlockRun> reads,
                    const BlockRun &write) {
  constexpr unsigned maxGroups = 64;
  using Counts = std::array<uint8_t, maxGroups>;
  auto groupOf = [&](int64_t block) { return block & (rules.groups - 1); };
  auto count = [&](const BlockRun &run, Counts &counts) {
    uint64_t groups = 0;
    for (int64_t i = 0; i < (run.stride == 0 ? 1 : run.count); ++i) {
      int64_t group = groupOf(run.first + i * run.stride);
      ++counts[group];
      groups |= uint64_t{1} << group;
    }
    return groups;
  };

  Counts readCounts{}, writeCounts{};
  uint64_t writtenGroups = count(write, writeCounts);
  bool sharesBank = false;
  for (size_t i = 0; i < reads.size(); ++i) {
    const BlockRun &read = reads[i];
    // Operands that coincide are read once.
    if (i > 0 && read.first == reads[i - 1].first && read.stride == reads[i - 1].stride)
      continue;
    uint64_t groups = count(read, readCounts);
    // A write that lines up with the read slips to the next repeat for free.
    if (rules.spanBytes != 0 && (groups & writtenGroups) != 0 && groups != writtenGroups)
      sharesBank |=
          read.first * blockBytes / rules.spanBytes == write.first * blockBytes / rules.spanBytes;
  }

  int mostReads = 0, mostWrites = 0, mostAccesses = 0;
  for (unsigned group = 0; group < rules.groups; ++group) {
    mostReads = std::max<int>(mostReads, readCounts[group]);
    mostWrites = std::max<int>(mostWrites, writeCounts[group]);
    mostAccesses = std::max(mostAccesses, readCounts[group] + writeCounts[group]);
  }
  return std::max<int64_t>({sharesBank ? 2 : 1, mostWrites,
                            divideUp(mostReads, rules.readsPerGroup),
                            divideUp(mostAccesses, rules.accessesPerGroup)});
}

} // namespace foothill
