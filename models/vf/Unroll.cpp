#include "models/vf/VectorFunction.h"

namespace foothill::vf {
namespace {

/// A node as trip `first + factor * i` of the loop at `depth` sees it.
Node shifted(Node node, unsigned depth, uint64_t first, uint64_t factor) {
  if (node.address) {
    node.address->offset += first * node.address->steps[depth];
    node.address->steps[depth] *= factor;
  }
  for (Node &inner : node.body)
    inner = shifted(std::move(inner), depth, first, factor);
  return node;
}

/// The copies of a body in which every name is written before it is read, or is never written.
Block interleave(const Block &body, unsigned depth, unsigned factor, uint32_t &nextName) {
  std::map<std::pair<Name, unsigned>, Name> renamed;
  Block result;
  for (const Node &node : body)
    for (unsigned copy = 0; copy < factor; ++copy) {
      Node &clone = result.emplace_back(shifted(node, depth, copy, factor));
      // The last copy keeps the names, for what follows the loop.
      if (copy + 1 == factor)
        continue;
      for (Name &source : clone.sources)
        if (auto found = renamed.find({source, copy}); found != renamed.end())
          source = found->second;
      if (!node.result)
        continue;
      auto [entry, isNew] =
          renamed.try_emplace({*node.result, copy}, Name{node.result->isPredicate, nextName});
      nextName += isNew;
      clone.result = entry->second;
    }
  return result;
}

bool hasIndependentTrips(const Block &body) {
  std::map<Name, bool> isReadFirst;
  for (const Node &node : body) {
    if (node.kind != Node::Kind::Instruction)
      return false;
    for (Name source : node.sources)
      isReadFirst.try_emplace(source, true);
    if (node.result && isReadFirst.try_emplace(*node.result, false).first->second)
      return false;
  }
  return true;
}

} // namespace

Block unroll(const Node &loop, unsigned depth, unsigned factor, uint32_t &nextName) {
  Node main{.kind = Node::Kind::Loop, .trips = loop.trips / factor};
  if (hasIndependentTrips(loop.body))
    main.body = interleave(loop.body, depth, factor, nextName);
  else
    for (unsigned copy = 0; copy < factor; ++copy)
      for (const Node &node : loop.body)
        main.body.push_back(shifted(node, depth, copy, factor));
  Block result{std::move(main)};
  if (loop.trips % factor != 0)
    result.emplace_back(shifted(loop, depth, loop.trips / factor * factor, 1)).trips =
        loop.trips % factor;
  return result;
}

} // namespace foothill::vf
