// The in-order part of the vector core: hardware loops and dispatch.

#include "models/vf/BackEnd.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <stdexcept>

namespace foothill::vf {
namespace {

/// A loop is taken to have settled after the first span, and its rate is measured over the second.
constexpr double warmUpCycles = 500;
constexpr double measuredCycles = 2500;

double countable(double cycles) {
  if (cycles >= 0x1p52)
    throw std::length_error("the function runs for too many cycles to count");
  return cycles;
}

class FrontEnd {
public:
  FrontEnd(const Parameters &parameters, bool extrapolate)
      : parameters(parameters), extrapolate(extrapolate),
        backEnd(parameters, parameters.startCycles) {}

  double run(const Block &function) {
    runBlock(function);
    while (!backEnd.isEmpty())
      step();
    return backEnd.lastResult() + parameters.drainCycles + skipped;
  }

private:
  double time() const { return backEnd.now() + skipped; }

  void step() {
    backEnd.step();
    dispatched = 0;
    updatedPointers.clear();
  }

  void stepTo(Cycle cycle) {
    while (backEnd.now() < cycle)
      step();
  }

  void runBlock(const Block &block) {
    for (const Node &node : block) {
      if (node.kind == Node::Kind::Loop) {
        runLoop(node);
        continue;
      }
      if (node.pointer && std::ranges::count(updatedPointers, *node.pointer) != 0)
        step();
      uint64_t offset = node.address
                            ? std::inner_product(indices.begin(), indices.end(),
                                                 node.address->steps.begin(), node.address->offset)
                            : 0;
      while (dispatched == parameters.dispatchWidth || !backEnd.dispatch(node, offset))
        step();
      ++dispatched;
      if (node.pointer)
        updatedPointers.push_back(*node.pointer);
    }
  }

  void runLoop(const Node &loop) {
    bool isOuter = std::ranges::any_of(
        loop.body, [](const Node &node) { return node.kind == Node::Kind::Loop; });
    Cycle nextTrip = backEnd.now() + parameters.loopEntryCycles;
    double start = time(), warmAt = 0;
    uint64_t warmTrip = 0;
    for (uint64_t trip = 0; trip < loop.trips; ++trip) {
      if (warmTrip == 0 && time() - start >= warmUpCycles) {
        warmTrip = trip;
        warmAt = time();
      } else if (extrapolate && warmTrip != 0 && time() - warmAt >= measuredCycles) {
        skipped = countable(skipped + (loop.trips - trip) * (time() - warmAt) / (trip - warmTrip));
        return;
      }
      stepTo(nextTrip);
      nextTrip = backEnd.now() + (isOuter ? parameters.outerTripCycles : 1);
      indices.push_back(trip);
      runBlock(loop.body);
      indices.pop_back();
    }
  }

  const Parameters &parameters;
  bool extrapolate;
  BackEnd backEnd;
  double skipped = 0; ///< Cycles of trips that were not stepped.
  int dispatched = 0; ///< In this cycle.
  std::vector<uint32_t> updatedPointers;
  std::vector<uint64_t> indices; ///< Of the open loops, outermost first.
};

} // namespace

uint64_t countCycles(const Parameters &parameters, const Block &function,
                     const TimingOptions &options) {
  if (options.launches == 0)
    return 0;
  double one = FrontEnd(parameters, options.extrapolate).run(function);
  double total = one + (options.launches - 1) * (one - parameters.startCycles);
  return std::llround(countable(total));
}

} // namespace foothill::vf
