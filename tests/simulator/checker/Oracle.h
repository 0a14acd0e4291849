// A second opinion on races and deadlocks that shares nothing with the checker: it draws the graph
// of the ordering rules, and compares every two accesses byte by byte.
#pragma once

#include "models/Target.h"
#include "simulator/program/Program.h"

#include <set>

namespace foothill::oracle {

struct Touch {
  Space space;
  std::set<int64_t> bytes;
  bool writes = false;
};

/// One executed instruction. Its `modes` say what it synchronises, and whether it is atomic.
struct Event {
  Opcode opcode;
  Pipe pipe;
  Modes modes;
  int64_t id = 0;
  uint32_t origin = noIndex;
  std::vector<Touch> touches;
  /// The second half of a product, which follows the first.
  bool followsPrevious = false;
};

struct Trace {
  unsigned block;
  CoreKind kind;
  std::vector<Event> events;
};

struct Verdict {
  bool deadlock = false;
  std::set<std::pair<uint32_t, uint32_t>> races; ///< Pairs of origins, in both orders.
};

Verdict judge(const std::vector<Trace> &cores, const SyncRules &rules);

} // namespace foothill::oracle
