#include "compiler/Emit/VF/Allocate.h"

#include "llvm/ADT/BitVector.h"
#include "llvm/ADT/IntEqClasses.h"
#include "llvm/ADT/STLExtras.h"

using namespace foothill;
using namespace foothill::emit;
using llvm::BitVector;
using vf::Op;
using vf::Register;
using vf::Step;

namespace {

enum Bank : uint8_t { Vectors, Predicates, Stack };
constexpr uint32_t bankBegins[] = {0, vf::firstSpillSlot - usablePredicates, vf::firstSpillSlot};
constexpr uint32_t bankEnds[] = {vf::firstPredicate, vf::firstSpillSlot, vf::registerCount};
constexpr uint8_t storeThenLoad = 1, loadThenStore = 2;

template <typename Visit>
void forEachUse(Step &step, Visit visit) {
  for (Register &source : step.sources)
    if (source)
      visit(source);
  if (step.mask)
    visit(step.mask);
}

bool isCopy(const Draft &draft) {
  const Step &step = draft.step;
  return draft.role == Draft::Role::Step && step.op == Op::Move && step.sources[0] && !step.mask;
}

class Allocator {
public:
  Allocator(std::vector<Draft> drafts, uint32_t count) : drafts(std::move(drafts)), values(count) {}

  Allocation run() {
    dropUnused();
    for (const Draft &draft : drafts)
      if (const Register &result = draft.step.result)
        values[result.index].bank = result.type == DType::I1 ? Predicates : Vectors;
    findLives();
    coalesce();
    Allocation allocation{.vectors = pressure(Vectors), .predicates = pressure(Predicates)};
    while (std::optional<uint32_t> homeless = colour()) {
      std::optional<uint32_t> victim = chooseVictim(*homeless);
      if (!victim)
        return allocation;
      allocation.spills += spill(*victim);
      findLives();
    }
    allocation.steps = finish();
    return allocation;
  }

private:
  struct Value {
    Bank bank = Vectors;
    bool isBrief = false; ///< It lives only between a spill or a reload and its step.
    BitVector life;       ///< The drafts after which it is live.
    uint32_t home = vf::absent;
  };

  void dropUnused() {
    BitVector used(values.size());
    auto isNeeded = [&](const Draft &draft) {
      return !draft.step.result || used[draft.step.result.index];
    };
    for (size_t before = -1; std::exchange(before, used.count()) != used.count();)
      for (Draft &draft : llvm::reverse(drafts))
        if (isNeeded(draft))
          forEachUse(draft.step, [&](Register &reg) { used.set(reg.index); });
    std::erase_if(drafts, std::not_fn(isNeeded));
  }

  void findLives() {
    for (Value &value : values) {
      value.life.resize(drafts.size());
      value.life.reset();
    }
    openers.assign(drafts.size(), 0);
    std::vector<size_t> open;
    for (auto [position, draft] : llvm::enumerate(drafts)) {
      if (draft.role == Draft::Role::End) {
        openers[position] = open.back();
        open.pop_back();
      } else if (draft.step.hasBody()) {
        open.push_back(position);
      }
    }
    BitVector live(values.size());
    walkBack(0, drafts.size(), live, /*records=*/true);
  }

  /// Turns what is live after some drafts into what is live before them.
  void walkBack(size_t begin, size_t end, BitVector &live, bool records) {
    auto record = [&](size_t position) {
      for (int value = records ? live.find_first() : -1; value >= 0; value = live.find_next(value))
        values[value].life.set(position);
    };
    for (size_t position = end; position-- > begin;) {
      Step &step = drafts[position].step;
      if (drafts[position].role == Draft::Role::End) {
        const size_t opener = openers[position];
        BitVector needed(values.size());
        walkBack(opener + 1, position, needed, /*records=*/false);
        if (records) {
          BitVector inner = live;
          if (drafts[opener].step.op == Op::Loop)
            inner |= needed;
          walkBack(opener + 1, position, inner, records);
        }
        live |= needed;
        position = opener;
        record(position);
        continue;
      }
      if (step.result)
        live.set(step.result.index);
      record(position);
      if (step.result)
        live.reset(step.result.index);
      forEachUse(step, [&](Register &reg) { live.set(reg.index); });
    }
  }

  /// Gives one name to both ends of each copy whose lives do not meet.
  void coalesce() {
    llvm::IntEqClasses names(values.size());
    for (const Draft &draft : llvm::make_filter_range(drafts, isCopy)) {
      const auto [kept, gone] = std::pair<unsigned, unsigned>(
          std::minmax({names.findLeader(draft.step.result.index),
                       names.findLeader(draft.step.sources[0].index)}));
      if (kept == gone || values[kept].life.anyCommon(values[gone].life))
        continue;
      names.join(kept, gone);
      values[kept].life |= values[gone].life;
    }
    auto rename = [&](Register &reg) { reg.index = names.findLeader(reg.index); };
    for (Draft &draft : drafts) {
      forEachUse(draft.step, rename);
      if (draft.step.result)
        rename(draft.step.result);
    }
    std::erase_if(drafts, [](const Draft &draft) {
      return isCopy(draft) && draft.step.result.index == draft.step.sources[0].index;
    });
    findLives();
  }

  unsigned pressure(Bank bank) const {
    std::vector<unsigned> counts(drafts.size() + 1);
    for (const Value &value : values)
      if (value.bank == bank)
        for (unsigned position : value.life.set_bits())
          ++counts[position];
    return *llvm::max_element(counts);
  }

  /// Gives each value, as it is born, the first register that is free all its life. Returns one
  /// for which there is none.
  std::optional<uint32_t> colour() {
    std::vector<BitVector> busy(vf::registerCount, BitVector(drafts.size()));
    for (Value &value : values)
      value.home = vf::absent;
    for (const Draft &draft : drafts) {
      if (!draft.step.result || values[draft.step.result.index].home != vf::absent)
        continue;
      Value &value = values[draft.step.result.index];
      uint32_t home = bankBegins[value.bank];
      while (home < bankEnds[value.bank] && busy[home].anyCommon(value.life))
        ++home;
      if (home == bankEnds[value.bank])
        return draft.step.result.index;
      value.home = home;
      busy[home] |= value.life;
    }
    return std::nullopt;
  }

  /// The only step that writes a value, if that is a fixed mask, which is cheaper to make again.
  const Step *recipeOf(uint32_t value) const {
    const Step *recipe = nullptr;
    for (const Draft &draft : drafts) {
      if (draft.step.result.index != value)
        continue;
      if (recipe || draft.step.op != Op::Mask || draft.step.scalar != vf::absent)
        return nullptr;
      recipe = &draft.step;
    }
    return recipe;
  }

  /// Of the values that are live where `homeless` is born, the one that frees a register for the
  /// longest at the least cost.
  std::optional<uint32_t> chooseVictim(uint32_t homeless) {
    if (values[homeless].bank == Stack)
      return std::nullopt;
    constexpr double tripsOfALoop = 16, costOfBarriers = 32;
    std::vector<double> touches(values.size());
    double weight = 1;
    for (auto [position, draft] : llvm::enumerate(drafts)) {
      if (draft.role == Draft::Role::End && drafts[openers[position]].step.op == Op::Loop)
        weight /= tripsOfALoop;
      else if (draft.role == Draft::Role::Step && draft.step.op == Op::Loop)
        weight *= tripsOfALoop;
      forEachUse(draft.step, [&](Register &reg) { touches[reg.index] += weight; });
      if (draft.step.result)
        touches[draft.step.result.index] += weight;
    }
    const int birth = values[homeless].life.find_first();
    std::optional<uint32_t> best;
    double least = 0;
    for (auto [index, value] : llvm::enumerate(values)) {
      if (value.bank != values[homeless].bank || value.isBrief || !value.life[birth])
        continue;
      const bool isRemade = value.bank == Predicates && recipeOf(index);
      const double cost = touches[index] * (isRemade ? 1 : costOfBarriers) / value.life.count();
      if (!best || cost < least) {
        best = index;
        least = cost;
      }
    }
    return best;
  }

  /// Keeps a value on the stack, behind the barriers that the vendor's compiler puts there too.
  /// Returns false if it is made again for each use instead.
  bool spill(uint32_t victim) {
    std::optional<Step> recipe;
    if (const Step *found = recipeOf(victim))
      recipe = *found;
    const Bank bank = std::exchange(values[victim].bank, Stack);
    auto brief = [&](Register reg) {
      reg.index = values.size();
      values.push_back({.bank = bank, .isBrief = true});
      return reg;
    };
    std::vector<Draft> rewritten;
    auto transfer = [&](bool isStore, Register to, Register from, uint32_t origin) {
      const char *name = bank == Predicates ? (isStore ? "psts" : "plds") : isStore ? "vst" : "vld";
      rewritten.push_back({{.op = Op::Barrier,
                            .barrier = isStore ? loadThenStore : storeThenLoad,
                            .origin = origin}});
      rewritten.push_back({{.name = name, .result = to, .sources = {from}, .origin = origin}});
    };
    for (Draft &draft : drafts) {
      Step &step = draft.step;
      Register reloaded;
      forEachUse(step, [&](Register &reg) {
        if (reg.index != victim)
          return;
        if (!reloaded) {
          reloaded = brief(reg);
          if (recipe)
            rewritten.emplace_back(Draft{*recipe}).step.result = reloaded;
          else
            transfer(/*isStore=*/false, reloaded, reg, step.origin);
        }
        reg.index = reloaded.index;
      });
      const Register slot = step.result;
      if (slot.index != victim || draft.role == Draft::Role::Declare) {
        rewritten.push_back(std::move(draft));
      } else if (!recipe) {
        step.result = brief(slot);
        rewritten.push_back(draft);
        transfer(/*isStore=*/true, slot, step.result, step.origin);
      }
    }
    drafts = std::move(rewritten);
    return !recipe;
  }

  std::vector<Step> finish() {
    std::vector<Step> steps;
    std::vector<size_t> open;
    auto place = [&](Register &reg) { reg.index = values[reg.index].home; };
    for (Draft &draft : drafts) {
      if (draft.role == Draft::Role::End) {
        steps[open.back()].length = steps.size() - open.back() - 1;
        open.pop_back();
      }
      if (draft.role != Draft::Role::Step)
        continue;
      forEachUse(draft.step, place);
      if (draft.step.result)
        place(draft.step.result);
      if (draft.step.hasBody())
        open.push_back(steps.size());
      steps.push_back(std::move(draft.step));
    }
    return steps;
  }

  std::vector<Draft> drafts;
  std::vector<Value> values;
  std::vector<size_t> openers; ///< For each End, its loop or branch.
};

} // namespace

Allocation emit::allocateRegisters(std::vector<Draft> drafts, uint32_t values) {
  return Allocator(std::move(drafts), values).run();
}
