#include "simulator/execute/DelayedEffects.h"

#include <numeric>

namespace foothill::execute {

void DelayedEffects::add(Core &core, const Operation &operation, const Clock &clock) {
  if (effects.size() == window)
    flush();
  effects.push_back({&core, operation, clock});
}

void DelayedEffects::chooseOrder() {
  order.resize(effects.size());
  std::iota(order.rbegin(), order.rend(), 0);
  // Not std::shuffle, whose result differs between standard libraries.
  if (run.options.schedule == Schedule::Random)
    for (size_t count = order.size(); count > 1; --count)
      std::swap(order[count - 1], order[random() % count]);
}

void DelayedEffects::makeBefore(const Operation &operation, const Clock &clock, size_t position) {
  for (size_t other : order) {
    if (other >= position || effects[other].done)
      continue;
    const Site &site = effects[other].operation.site;
    const PipeUse pipes = effects[other].operation.pipes;
    const bool samePipe = site.core == operation.site.core && pipes.write == operation.pipes.write;
    if (clock.covers(laneOf(site.core, pipes.write), site.tick) ||
        clock.covers(laneOf(site.core, pipes.read), site.tick) ||
        (samePipe && ordersItself(run.target.sync, pipes.write)))
      make(other);
  }
}

void DelayedEffects::make(size_t position) {
  Effect &effect = effects[position];
  makeBefore(effect.operation, effect.clock, position);
  effect.done = true;
  if (run.options.check)
    effect.operation.findFootprint(footprint);
  effect.core->writeMemory(effect.operation, footprint);
}

void DelayedEffects::flushBefore(const Operation &operation, const Clock &clock) {
  chooseOrder();
  makeBefore(operation, clock, effects.size());
  std::erase_if(effects, [](const Effect &effect) { return effect.done; });
}

void DelayedEffects::flush() {
  chooseOrder();
  for (size_t position : order)
    if (!effects[position].done)
      make(position);
  effects.clear();
}

} // namespace foothill::execute
