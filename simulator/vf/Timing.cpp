// Puts a call of a vector function to the pipeline model.

#include "models/CostParameters.h"
#include "models/vf/Pricing.h"
#include "simulator/vf/Decoded.h"

#include <stdexcept>

namespace foothill::vf {
namespace {

/// Two trips of a loop show by how much its addresses advance.
constexpr int64_t sampledTrips = 2;

void setSteps(Block &first, const Block &second, size_t depth) {
  for (size_t index = 0; index < std::min(first.size(), second.size()); ++index) {
    if (first[index].address && second[index].address)
      first[index].address->steps[depth] =
          second[index].address->offset - first[index].address->offset;
    setSteps(first[index].body, second[index].body, depth);
  }
}

class BlockBuilder {
public:
  BlockBuilder(const Decoded &function, std::span<const uint64_t> parameters)
      : function(function), mostTrips(function.isRegular ? sampledTrips : INT64_MAX),
        supplies(function.supply(parameters, {}, mostTrips)), positions(function.steps.size()) {}

  Block build(size_t begin, size_t end, size_t depth) {
    Block block;
    for (size_t index = begin; index < end; ++index) {
      const Step &step = function.code.steps[index];
      if (++built > Decoded::mostSteps)
        function.refuse("runs too many instructions in one launch");
      const int64_t scalar = function.supplied(supplies, step.scalar, positions[index]++);
      if (step.hasBody()) {
        addLoop(index, std::max<int64_t>(scalar, 0), depth, block);
        index += step.length;
      } else if (step.op == Op::Barrier) {
        const auto [earlier, later] = classesOf(step.barrier % 4);
        block.push_back(
            {.kind = Node::Kind::Barrier, .earlier = accesses(earlier), .later = accesses(later)});
      } else {
        addInstruction(index, scalar, depth, block);
      }
    }
    return block;
  }

private:
  static Accesses accesses(unsigned classes) {
    return {(classes & accessClass(false, false)) != 0, (classes & accessClass(true, false)) != 0};
  }

  void addLoop(size_t index, int64_t trips, size_t depth, Block &block) {
    const Step &step = function.code.steps[index];
    const size_t begin = index + 1, end = begin + step.length;
    if (step.op == Op::Branch) {
      if (trips != 0)
        std::ranges::move(build(begin, end, depth), std::back_inserter(block));
      return;
    }
    if (!function.isRegular && !function.steps[index].isInnermost) {
      for (int64_t trip = 0; trip < trips; ++trip)
        block.push_back(
            {.kind = Node::Kind::Loop, .trips = 1, .body = build(begin, end, depth + 1)});
      return;
    }
    Node loop{.kind = Node::Kind::Loop, .trips = static_cast<uint64_t>(trips)};
    if (trips > 0)
      loop.body = build(begin, end, depth + 1);
    if (trips > 1)
      setSteps(loop.body, build(begin, end, depth + 1), depth);
    for (size_t inner = begin; inner < end && trips > sampledTrips; ++inner)
      positions[inner] += std::min(trips, mostTrips) - sampledTrips;
    block.push_back(std::move(loop));
  }

  void addInstruction(size_t index, int64_t place, size_t depth, Block &block) {
    const Step &step = function.code.steps[index];
    auto isNamed = [](const Register &reg) { return reg.index < firstSpillSlot; };
    auto nameOf = [](const Register &reg) { return Name{reg.index >= firstPredicate, reg.index}; };
    Node node{.timing = function.steps[index].timing};
    // The other half of an unaligned access primes or flushes an alignment register.
    if (step.unaligned)
      block.push_back(node);
    for (const Register &source : step.sources)
      if (isNamed(source))
        node.sources.push_back(nameOf(source));
    if (isNamed(step.mask))
      node.sources.push_back(nameOf(step.mask));
    if (isNamed(step.result))
      node.result = nameOf(step.result);
    if (function.steps[index].wholeBytes != 0 && !step.isScalar) {
      // Counted from the view's first access, so that where a tile lies does not change its price.
      const uint32_t buffer = 2 * step.view + step.writes();
      const uint64_t byte = place >> 3;
      node.address = {buffer, byte - firstBytes.try_emplace(buffer, byte).first->second,
                      std::vector<uint64_t>(depth)};
    }
    block.push_back(std::move(node));
  }

  const Decoded &function;
  int64_t mostTrips;
  Supplies supplies;
  std::vector<size_t> positions;
  std::map<uint32_t, uint64_t> firstBytes;
  size_t built = 0;
};

} // namespace

Cost Decoded::cost(std::span<const uint64_t> parameters) const {
  try {
    return launchCost(*target.costs->vf, BlockBuilder(*this, parameters).build(0, steps.size(), 0));
  } catch (const std::length_error &error) {
    refuse(std::string("cannot be timed: ") + error.what());
  }
}

} // namespace foothill::vf
