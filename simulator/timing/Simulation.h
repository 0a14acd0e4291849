// SystemC, made safe to use many times in one process.
#pragma once

#include <memory>
#include <mutex>
#include <systemc>

namespace foothill {

/// Core cycles since the start of a launch.
using Cycles = double;

/// A fresh SystemC kernel. SystemC's state is global, so a second one waits for the first to end.
/// Modules must be made after it and destroyed before it.
class Simulation {
public:
  Simulation();
  ~Simulation();

  /// Runs until no event is left.
  void run();

private:
  std::lock_guard<std::mutex> lock;
  std::unique_ptr<sc_core::sc_simcontext> context;
};

inline constexpr double ticksPerCycle = 16;

inline sc_core::sc_time toTime(Cycles cycles) {
  return sc_core::sc_time::from_value(static_cast<uint64_t>(cycles * ticksPerCycle));
}

inline Cycles toCycles(const sc_core::sc_time &time) { return time.value() / ticksPerCycle; }

inline Cycles now() { return toCycles(sc_core::sc_time_stamp()); }

} // namespace foothill
