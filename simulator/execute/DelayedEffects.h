#pragma once

#include "simulator/execute/Core.h"

#include <random>

namespace foothill::execute {

/// Holds back a block's writes to memory, and then makes them in an order that keeps nothing but
/// happens-before. Schedule::Late starts from the newest, so that each access is overtaken by all
/// that may overtake it; Schedule::Random starts anywhere.
class DelayedEffects {
public:
  DelayedEffects(const Run &run, uint64_t seed) : run(run), random(seed) {}

  /// `clock` is that of the operation's pipe.
  void add(Core &core, const Operation &operation, const Clock &clock);
  /// Makes the writes that must precede an operation which cannot be delayed.
  void flushBefore(const Operation &operation, const Clock &clock);
  void flush();

private:
  struct Effect {
    Core *core;
    Operation operation;
    Clock clock;
    bool done = false;
  };

  void chooseOrder();
  void makeBefore(const Operation &operation, const Clock &clock, size_t position);
  void make(size_t position);

  static constexpr size_t window = 128;

  const Run &run;
  std::mt19937_64 random;
  std::vector<Effect> effects;
  std::vector<size_t> order;
  Footprint footprint;
};

} // namespace foothill::execute
