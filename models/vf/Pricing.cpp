#include "models/vf/Pricing.h"

#include <algorithm>
#include <array>
#include <mutex>
#include <unordered_map>

namespace foothill::vf {
namespace {

constexpr size_t mostCachedBytes = 64 << 20;

void append(std::string &key, auto... numbers) {
  (key.append(reinterpret_cast<const char *>(&numbers), sizeof numbers), ...);
}

void appendBlock(std::string &key, const Block &block) {
  append(key, uint32_t(block.size()));
  for (const Node &node : block) {
    append(key, node.kind);
    if (node.kind == Node::Kind::Barrier) {
      append(key, node.earlier, node.later);
    } else if (node.kind == Node::Kind::Loop) {
      append(key, node.trips);
      appendBlock(key, node.body);
    } else {
      append(key, node.timing.port, uint8_t(node.timing.latency), uint8_t(node.timing.interval),
             uint8_t(node.sources.size()), node.result.has_value(), node.address.has_value(),
             node.pointer.value_or(~0u));
      for (Name name : node.sources)
        append(key, name.isPredicate, name.index);
      if (node.result)
        append(key, node.result->isPredicate, node.result->index);
      if (!node.address)
        continue;
      append(key, node.address->buffer, node.address->offset);
      for (uint64_t step : node.address->steps)
        append(key, step);
    }
  }
}

struct Demand {
  std::array<double, enumCount<Port>> portCycles{};
  double computed = 0;

  void add(const Block &block, double times) {
    for (const Node &node : block) {
      add(node.body, times * node.trips);
      if (node.kind != Node::Kind::Instruction)
        continue;
      portCycles[static_cast<size_t>(node.timing.port)] += times * node.timing.interval;
      computed += node.timing.port < Port::Load ? times : 0;
    }
  }

  /// The cycles of the busiest port, with no instruction waiting for another.
  double leastCycles() const {
    auto of = [&](Port port) { return portCycles[static_cast<size_t>(port)]; };
    double paired = std::max({computed, of(Port::Add), of(Port::Multiply), of(Port::Convert),
                              of(Port::Slow), of(Port::Load) + of(Port::Store)});
    return std::max({paired / 2, of(Port::Cross), of(Port::Store)});
  }
};

} // namespace

const InstructionTiming *findTiming(const Parameters &parameters, const std::string &name,
                                    const std::string &type) {
  bool isInteger = type.starts_with('s') || type.starts_with('u');
  const std::array keys{name + "_" + type, isInteger ? name + "_int" : name, name};
  for (const std::string &key : keys)
    if (auto found = parameters.instructions.find(key); found != parameters.instructions.end())
      return &found->second;
  return nullptr;
}

Cost launchCost(const Parameters &parameters, const Block &function) {
  static std::mutex mutex;
  static std::unordered_map<std::string, Cost> costs;
  static size_t cachedBytes = 0;

  std::string key;
#define VF(field, ...) append(key, parameters.field);
#include "models/vf/Parameters.def"
  appendBlock(key, function);
  {
    std::lock_guard lock(mutex);
    if (auto found = costs.find(key); found != costs.end())
      return found->second;
  }
  Demand demand;
  demand.add(function, 1);
  const double cycles = countCycles(parameters, function) - parameters.startCycles;
  const Cost cost{cycles, double(parameters.startCycles), std::min(cycles, demand.leastCycles())};

  std::lock_guard lock(mutex);
  cachedBytes += key.size();
  if (cachedBytes > mostCachedBytes) {
    costs.clear();
    cachedBytes = key.size();
  }
  costs.emplace(std::move(key), cost);
  return cost;
}

} // namespace foothill::vf
