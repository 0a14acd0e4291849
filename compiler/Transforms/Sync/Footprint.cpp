#include "compiler/Transforms/Sync/Footprint.h"

#include <algorithm>
#include <numeric>
#include <optional>
#include <set>

namespace foothill::sync {
namespace {

using Wide = __int128;

int64_t saturate(Wide value) {
  return static_cast<int64_t>(std::clamp<Wide>(value, -unbounded, unbounded));
}

Wide floorDivide(Wide value, Wide divisor) { return value / divisor - (value % divisor < 0); }

/// One linear equation in bounded integers. Addresses are mixed-radix numbers, so a search from the
/// largest coefficient down has only one or two candidates at each step.
class Equation {
public:
  void add(int64_t coefficient, Bounds unknown) {
    if (coefficient == 0)
      return;
    if (coefficient < 0)
      unknown = {-unknown.high, -unknown.low};
    Term &term = merged[std::abs(coefficient)];
    term.low += unknown.low;
    term.high += unknown.high;
  }

  /// False only if the terms cannot add up to `total`.
  bool mayReach(int64_t total) {
    Term rest;
    for (auto [coefficient, term] : merged) {
      term.coefficient = coefficient;
      term.divisor = std::gcd(rest.divisor, coefficient);
      term.restLow = rest.restLow + rest.low * rest.coefficient;
      term.restHigh = rest.restHigh + rest.high * rest.coefficient;
      terms.push_back(rest = term);
    }
    return search(terms.size(), total);
  }

private:
  struct Term {
    int64_t coefficient = 0;
    int64_t divisor = 0; ///< Common to this coefficient and the smaller ones.
    Wide low = 0, high = 0;
    Wide restLow = 0, restHigh = 0; ///< What the smaller terms can add up to.
  };

  bool search(size_t count, Wide total) {
    if (count == 0)
      return total == 0;
    const Term &term = terms[count - 1];
    if (total % term.divisor != 0)
      return false;
    Wide first = std::max(term.low, -floorDivide(term.restHigh - total, term.coefficient));
    Wide last = std::min(term.high, floorDivide(total - term.restLow, term.coefficient));
    for (Wide value = first; value <= last; ++value)
      if (--budget < 0 || search(count - 1, total - value * term.coefficient))
        return true;
    return false;
  }

  std::map<int64_t, Term> merged;
  std::vector<Term> terms;
  int budget = 256;
};

/// Compares one run of an access with one run of another.
class Comparison {
public:
  /// Both runs are in the same iteration of `fixedLoop` and of the loops around it.
  Comparison(const Geometry &geometry, const Footprint &a, const Footprint &b, int fixedLoop)
      : geometry(geometry), fixedLoop(fixedLoop) {
    for (const Chart &first : a.charts)
      for (const Chart &second : b.charts)
        if (first.frame == second.frame)
          for (size_t i = 0; i < first.axes.size(); ++i)
            axes.emplace_back(&first.axes[i], &second.axes[i]);
  }

  bool mayMeet() const {
    return std::ranges::all_of(axes, [&](Axes pair) { return mayMeet(pair, none, {}); });
  }

  /// Finds the symbols that must have the same value in both runs for the accesses to meet.
  const std::set<int> &deduceAgreement() {
    for (size_t before = -1; before != agreed.size();) {
      before = agreed.size();
      for (Axes pair : axes)
        for (auto [symbol, coefficient] : pair.first->start.terms)
          if (!agrees(symbol) && pins(pair, symbol, coefficient))
            agreed.insert(symbol);
      if (!agreed.empty())
        for (const Division &division : geometry.divisions)
          undo(division);
    }
    return agreed;
  }

private:
  using Axes = std::pair<const Axis *, const Axis *>;

  bool agrees(int symbol) const {
    return agreed.contains(symbol) || geometry.encloses(geometry.symbols[symbol].loop, fixedLoop);
  }

  bool pins(Axes pair, int symbol, int64_t coefficient) const {
    auto twin = pair.second->start.terms.find(symbol);
    if (twin == pair.second->start.terms.end() || twin->second != coefficient)
      return false;
    Bounds bounds = geometry.symbols[symbol].bounds;
    int64_t width = bounds.high - bounds.low;
    return width == 0 ||
           (!mayMeet(pair, symbol, {1, width}) && !mayMeet(pair, symbol, {-width, -1}));
  }

  void undo(const Division &division) {
    if (!agrees(division.quotient) || !agrees(division.remainder))
      return;
    for (auto [symbol, coefficient] : division.divisor.terms)
      if (!agrees(symbol))
        return;
    std::vector<int> open;
    for (auto [symbol, coefficient] : division.dividend.terms)
      if (!agrees(symbol))
        open.push_back(symbol);
    if (open.size() == 1)
      agreed.insert(open.front());
  }

  /// `moved`, if there is one, differs between the runs by an amount in `difference`.
  bool mayMeet(Axes pair, int moved, Bounds difference) const {
    auto [first, second] = pair;
    Equation equation;
    std::map<int, int64_t> shared;
    for (auto [axis, sign] : {std::pair(first, 1), std::pair(second, -1)}) {
      for (auto [symbol, coefficient] : axis->start.terms) {
        if (symbol == moved)
          equation.add(sign > 0 ? coefficient : 0, difference);
        else if (agrees(symbol))
          shared[symbol] += sign * coefficient;
        else
          equation.add(sign * coefficient, geometry.symbols[symbol].bounds);
      }
      for (Axis::Run run : axis->runs)
        equation.add(sign * run.stride, {0, run.count - 1});
    }
    for (auto [symbol, coefficient] : shared)
      equation.add(coefficient, geometry.symbols[symbol].bounds);
    return equation.mayReach(second->start.constant - first->start.constant);
  }

  const Geometry &geometry;
  int fixedLoop;
  std::vector<Axes> axes;
  std::set<int> agreed;
};

int findRotor(const Geometry &geometry, const Footprint &a, const Footprint &b) {
  if (a.rotor != none && a.rotor == b.rotor && a.slot == b.slot)
    return a.rotor;
  Comparison anyTime(geometry, a, b, none);
  for (int index : anyTime.deduceAgreement()) {
    const Symbol &symbol = geometry.symbols[index];
    auto uses = [&](const Chart &chart) {
      return std::ranges::any_of(
          chart.axes, [&](const Axis &axis) { return axis.start.terms.contains(index); });
    };
    if (symbol.selects && symbol.bounds.low == 0 && symbol.bounds.high > 0 &&
        symbol.bounds.high < maxSlots && std::ranges::any_of(a.charts, uses) &&
        std::ranges::any_of(b.charts, uses))
      return index;
  }
  return none;
}

std::optional<Overlap> compare(const Geometry &geometry, const Footprint &a, const Footprint &b) {
  int common = a.loop;
  while (!geometry.encloses(common, b.loop))
    common = geometry.loops[common].parent;

  Overlap overlap;
  bool otherSlot = a.rotor != none && a.rotor == b.rotor && a.slot != b.slot;
  overlap.sameIteration = !otherSlot && Comparison(geometry, a, b, common).mayMeet();
  for (int loop = common; loop != none; loop = geometry.loops[loop].parent) {
    Comparison iterations(geometry, a, b, geometry.loops[loop].parent);
    if (iterations.mayMeet() &&
        !iterations.deduceAgreement().contains(geometry.loops[loop].counter)) {
      overlap.carrier = loop;
      overlap.rotor = findRotor(geometry, a, b);
      break;
    }
  }
  if (!overlap.sameIteration && overlap.carrier == none)
    return std::nullopt;
  return overlap;
}

} // namespace

Linear Linear::operator+(const Linear &other) const {
  Linear sum = *this;
  sum.constant = saturate(Wide(constant) + other.constant);
  for (auto [symbol, coefficient] : other.terms)
    sum.terms[symbol] += coefficient;
  std::erase_if(sum.terms, [](const auto &term) { return term.second == 0; });
  return sum;
}

Linear Linear::operator*(int64_t factor) const {
  Linear product{saturate(Wide(constant) * factor), {}};
  if (factor != 0)
    for (auto [symbol, coefficient] : terms)
      product.terms[symbol] = saturate(Wide(coefficient) * factor);
  return product;
}

Bounds Geometry::boundsOf(const Linear &value) const { return boundsOf(Axis{value, {}}); }

Bounds Geometry::boundsOf(const Axis &axis) const {
  Wide low = axis.start.constant, high = low;
  auto add = [&](Wide coefficient, Bounds bounds) {
    // An open end stays open, whatever is added to it.
    auto scale = [&](int64_t end) {
      return coefficient * end * (std::abs(end) < unbounded ? 1 : 4);
    };
    low += std::min(scale(bounds.low), scale(bounds.high));
    high += std::max(scale(bounds.low), scale(bounds.high));
  };
  for (auto [symbol, coefficient] : axis.start.terms)
    add(coefficient, symbols[symbol].bounds);
  for (Axis::Run run : axis.runs)
    add(run.stride, {0, run.count - 1});
  return {saturate(low), saturate(high)};
}

bool Geometry::encloses(int outer, int inner) const {
  while (inner != none && inner != outer)
    inner = loops[inner].parent;
  return inner == outer;
}

std::vector<std::vector<Overlap>> Geometry::findOverlaps() const {
  std::vector<int> order(footprints.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](int index) {
    return std::pair(footprints[index].memory, footprints[index].bytes.low);
  });

  std::vector<std::vector<Overlap>> overlaps(footprints.size());
  for (size_t i = 0; i < order.size(); ++i) {
    const Footprint &a = footprints[order[i]];
    for (size_t j = i; j < order.size(); ++j) {
      const Footprint &b = footprints[order[j]];
      if (a.memory != Footprint::anyGlobal && (b.memory != a.memory || b.bytes.low > a.bytes.high))
        break;
      std::optional<Overlap> overlap = compare(*this, a, b);
      if (!overlap)
        continue;
      overlap->other = order[j];
      overlaps[order[i]].push_back(*overlap);
      overlap->other = order[i];
      if (i != j)
        overlaps[order[j]].push_back(*overlap);
    }
  }
  return overlaps;
}

} // namespace foothill::sync
