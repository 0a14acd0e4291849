#include "compiler/Transforms/Memory/Packing.h"

#include <algorithm>
#include <limits>
#include <map>
#include <numeric>
#include <span>

namespace foothill::memory {
namespace {

int64_t roundUp(int64_t value, int64_t unit) { return (value + unit - 1) / unit * unit; }

/// Buffers that take one another's place, and so have one address.
struct Group {
  Buffer whole;
  size_t largest = 0; ///< The member that speaks for it in messages.
  Span held;
  std::vector<size_t> rivals;   ///< The groups that hold their bytes at the same time.
  std::vector<size_t> partners; ///< The groups that are read together with it.
  std::vector<int64_t> addresses;

  int64_t totalBytes() const { return roundUp(whole.bytes, whole.alignment) * whole.slots; }
};

int64_t bySize(const Group &group) { return -group.whole.bytes; }
int64_t byLength(const Group &group) { return int64_t{group.held.first} - group.held.last; }
int64_t byStart(const Group &group) { return group.held.first; }
int64_t byEnd(const Group &group) { return group.held.last; }

/// How many groups on each side of one count as near it.
constexpr ptrdiff_t neighbourhood = 24;

bool mayJoin(const Buffer &a, const Buffer &b, Sharing sharing) {
  if (sharing == Sharing::None || ((a.slots > 1 || b.slots > 1) && a.loop != b.loop))
    return false;
  int transferred = a.transferred + b.transferred;
  return sharing == Sharing::Tightest || transferred <= (sharing == Sharing::VectorOnly ? 0 : 1);
}

Span heldSpan(const Buffer &buffer, Sharing sharing) {
  if (sharing != Sharing::None && !buffer.transferred && buffer.slots == 1)
    return buffer.live;
  switch (sharing) {
  case Sharing::None:
  case Sharing::VectorOnly:
    return {0, std::numeric_limits<int>::max() - 1};
  case Sharing::BetweenNests:
    return buffer.live.joined(buffer.nest).joined(buffer.loop);
  case Sharing::BetweenLoops:
    break;
  case Sharing::Tightest:
    if (buffer.slots == 1)
      return buffer.live;
  }
  return buffer.live.joined(buffer.loop);
}

/// The ways to pack at one level of sharing.
class Packer {
public:
  Packer(const Problem &problem, Sharing sharing, bool inPlace)
      : problem(problem), groupOf(problem.buffers.size()) {
    formGroups(sharing, inPlace);
    std::map<int, int64_t> changes;
    for (const Group &group : groups) {
      changes[group.held.first] += group.totalBytes();
      changes[group.held.last + 1] -= group.totalBytes();
    }
    int64_t bytes = 0;
    for (auto [position, change] : changes) {
      bytes += change;
      if (bytes > peakBytes) {
        peakBytes = bytes;
        peakPosition = position;
      }
    }
  }

  bool pack(Plan &plan, bool allowBankConflicts) {
    leastTop = peakBytes;
    if (peakBytes > problem.capacity)
      return false;
    findRivals();
    leastTop = std::numeric_limits<int64_t>::max();
    auto placeSomehow = [&](bool apartInBanks) {
      avoidBanks = apartInBanks;
      return place(bySize) || place(byLength) || place(byStart);
    };
    if (!placeSomehow(problem.bankStride != 0) &&
        !(allowBankConflicts && problem.bankStride && placeSomehow(false)))
      return false;
    spreadOut();
    for (size_t group : groupOf)
      plan.addresses.push_back(groups[group].addresses);
    return plan.fits = true;
  }

  void explainFailure(Plan &plan) const {
    plan.bytesNeeded = leastTop;
    plan.fullest.clear();
    for (const Group &group : groups)
      if (group.held.first <= peakPosition && peakPosition <= group.held.last)
        plan.fullest.emplace_back(group.largest, group.whole.slots);
  }

private:
  void formGroups(Sharing sharing, bool inPlace) {
    std::vector<Group> all;
    all.reserve(problem.buffers.size());
    for (const Buffer &buffer : problem.buffers)
      all.push_back({buffer, all.size(), {}, {}, {}, {}});
    std::vector<size_t> leader(all.size());
    std::iota(leader.begin(), leader.end(), 0);
    std::vector<bool> givenAway(all.size());
    for (auto [source, result] : problem.inPlace) {
      Group &group = all[leader[source]];
      Buffer &whole = group.whole;
      const Buffer &next = problem.buffers[result];
      if (!inPlace || givenAway[source] || leader[result] != result ||
          !mayJoin(whole, next, sharing))
        continue;
      givenAway[source] = true;
      leader[result] = leader[source];
      if (next.bytes > whole.bytes)
        group.largest = result;
      whole.bytes = std::max(whole.bytes, next.bytes);
      whole.alignment = std::max(whole.alignment, next.alignment);
      whole.slots = std::max(whole.slots, next.slots);
      whole.transferred |= next.transferred;
      whole.live = whole.live.joined(next.live);
      whole.loop = whole.loop.joined(next.loop);
      whole.nest = whole.nest.joined(next.nest);
    }
    for (size_t i = 0; i < all.size(); ++i) {
      if (leader[i] == i) {
        groupOf[i] = groups.size();
        all[i].held = heldSpan(all[i].whole, sharing);
        groups.push_back(all[i]);
      }
    }
    for (size_t i = 0; i < all.size(); ++i)
      groupOf[i] = groupOf[leader[i]];
    for (auto [a, b] : problem.readTogether) {
      groups[groupOf[a]].partners.push_back(groupOf[b]);
      groups[groupOf[b]].partners.push_back(groupOf[a]);
    }
  }

  std::vector<size_t> sorted(int64_t (*key)(const Group &)) const {
    std::vector<size_t> order(groups.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [&](size_t index) { return key(groups[index]); });
    return order;
  }

  void findRivals() {
    std::vector<size_t> open;
    for (size_t index : sorted(byStart)) {
      std::erase_if(open, [&](size_t i) { return groups[i].held.last < groups[index].held.first; });
      groups[index].rivals = open;
      for (size_t other : open)
        groups[other].rivals.push_back(index);
      open.push_back(index);
    }
  }

  /// The addresses that are multiples of `unit` plus `phase`.
  struct Lattice {
    int64_t unit = 1;
    int64_t phase = 0;

    int64_t from(int64_t address) const {
      return roundUp(address + unit - phase, unit) - unit + phase;
    }
  };

  Lattice latticeOf(const Group &group) const {
    int64_t stride = problem.bankStride, alignment = group.whole.alignment;
    if (!avoidBanks || group.whole.bytes < stride || alignment > stride)
      return {alignment, 0};
    int odd = 0;
    for (size_t partner : group.partners)
      if (!groups[partner].addresses.empty() && groups[partner].whole.bytes >= stride)
        odd += groups[partner].addresses.front() / stride % 2 ? 1 : -1;
    return {2 * stride, odd < 0 ? stride : 0};
  }

  /// The lowest addresses for a group that are clear of its rivals and of `others`.
  std::vector<int64_t> firstFit(const Group &group, std::span<const size_t> others) const {
    std::vector<Reserved> taken = problem.reserved;
    for (std::span<const size_t> indices : {std::span(group.rivals), others})
      for (size_t index : indices)
        for (int64_t address : groups[index].addresses)
          taken.push_back({address, groups[index].whole.bytes});
    std::ranges::sort(taken, {}, &Reserved::address);
    std::vector<int64_t> addresses;
    Lattice lattice = latticeOf(group);
    int64_t address = lattice.from(0);
    for (auto next = taken.begin(); std::ssize(addresses) < group.whole.slots;) {
      if (next != taken.end() && next->address < address + group.whole.bytes) {
        address = std::max(address, lattice.from(next->address + next->bytes));
        ++next;
      } else {
        addresses.push_back(address);
        address = lattice.from(address + group.whole.bytes);
      }
    }
    return addresses;
  }

  bool place(int64_t (*key)(const Group &)) {
    for (Group &group : groups)
      group.addresses.clear();
    int64_t top = 0;
    for (size_t index : sorted(key)) {
      Group &group = groups[index];
      group.addresses = firstFit(group, {});
      top = std::max(top, group.addresses.back() + group.whole.bytes);
    }
    leastTop = std::min(leastTop, top);
    return top <= problem.capacity;
  }

  /// The groups that use memory soon before or after one, nearest first. Of the later ones, those
  /// that are transferred do not count, as they have yet to move.
  std::vector<size_t> neighboursOf(const Group &group, const std::vector<size_t> &starting,
                                   const std::vector<size_t> &ending) const {
    Span held = group.held, loop = group.whole.loop;
    auto startingAt = [&](int position) {
      auto first = std::ranges::lower_bound(starting, position, {},
                                            [&](size_t i) { return groups[i].held.first; });
      return std::span(first, std::min(starting.end() - first, neighbourhood));
    };
    auto ended = std::ranges::lower_bound(ending, held.first, {},
                                          [&](size_t i) { return groups[i].held.last; });
    std::multimap<int, size_t> byDistance;
    for (size_t index : std::span(ended - std::min(ended - ending.begin(), neighbourhood), ended))
      byDistance.emplace(held.first - groups[index].held.last, index);
    for (size_t index : startingAt(held.last + 1))
      if (!groups[index].whole.transferred)
        byDistance.emplace(groups[index].held.first - held.last, index);
    // The start of the next iteration is near too.
    for (size_t index : startingAt(loop.first))
      if (groups[index].held.last < held.first)
        byDistance.emplace(loop.last - held.last + groups[index].held.first - loop.first, index);
    std::vector<size_t> nearest;
    for (auto [distance, index] : byDistance)
      nearest.push_back(index);
    return nearest;
  }

  /// Moves each transferred group clear of as many of its neighbours as there is room for.
  void spreadOut() {
    std::vector<size_t> starting = sorted(byStart), ending = sorted(byEnd);
    for (size_t index : starting) {
      Group &group = groups[index];
      if (!group.whole.transferred)
        continue;
      std::vector<size_t> nearest = neighboursOf(group, starting, ending);
      for (size_t fits = 0, fails = nearest.size() + 1; fits + 1 < fails;) {
        size_t count = (fits + fails) / 2;
        std::vector<int64_t> addresses = firstFit(group, std::span(nearest).first(count));
        bool inside = addresses.back() + group.whole.bytes <= problem.capacity;
        (inside ? fits : fails) = count;
        if (inside)
          group.addresses = std::move(addresses);
      }
    }
  }

  const Problem &problem;
  std::vector<size_t> groupOf;
  std::vector<Group> groups;
  int64_t peakBytes = 0;
  int peakPosition = 0;
  int64_t leastTop = 0;
  bool avoidBanks = false;
};

/// Takes a slot from the larger rotating buffers. Returns false if none has one to give.
bool dropSlots(Problem &problem) {
  std::vector<Buffer *> rotating;
  for (bool requested : {false, true})
    if (rotating.empty())
      for (Buffer &buffer : problem.buffers)
        if (buffer.slots > buffer.minSlots && buffer.slotsRequested == requested)
          rotating.push_back(&buffer);
  std::ranges::stable_sort(rotating, std::greater{}, [](const Buffer *buffer) {
    return std::pair(buffer->slots, buffer->bytes);
  });
  // A quarter at a time keeps the number of attempts logarithmic.
  rotating.resize((rotating.size() + 3) / 4);
  for (Buffer *buffer : rotating)
    --buffer->slots;
  return !rotating.empty();
}

} // namespace

Span Span::joined(Span other) const {
  return {std::min(first, other.first), std::max(last, other.last)};
}

Plan planMemory(Problem problem) {
  Plan plan;
  do {
    for (Sharing sharing : {Sharing::None, Sharing::VectorOnly, Sharing::BetweenNests,
                            Sharing::BetweenLoops, Sharing::Tightest}) {
      if (sharing == Sharing::None && !problem.keepApart)
        continue;
      plan.sharing = sharing;
      Packer packer(problem, sharing, /*inPlace=*/true);
      // Sharing between nests costs less than bank conflicts do.
      if (packer.pack(plan, /*allowBankConflicts=*/sharing != Sharing::VectorOnly))
        return plan;
      packer.explainFailure(plan);
    }
    // A chain is as large as its largest member throughout, so it can be the wrong choice.
    if (!problem.inPlace.empty() && Packer(problem, Sharing::Tightest, false).pack(plan, true))
      return plan;
  } while (problem.mayDropSlots && dropSlots(problem));
  return plan;
}

} // namespace foothill::memory
