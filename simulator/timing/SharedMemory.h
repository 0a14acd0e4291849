// L2 and the memory behind it, as TLM-2.0 targets. Each serves its requests in turn at a sustained
// rate, so cores that ask at once wait for one another.
#pragma once

#include "simulator/timing/L2Contents.h"
#include "simulator/timing/Simulation.h"
#include "simulator/timing/TimedInstruction.h"

#include <tlm>

namespace foothill {

using Transport = tlm::tlm_blocking_transport_if<>;

/// Makes a payload stand for some rows of a transfer, each `get_data_length()` long and
/// `stride` apart. On return the annotated delay reaches to when L2 has taken them all.
struct Burst : tlm::tlm_extension<Burst> {
  uint64_t rows = 1;
  int64_t stride = 0;
  bool bypass = false;
  // The response.
  uint64_t requests = 0;
  double missShare = 0;
  double congestion = 0; ///< From 0 while memory is idle to 1 while it is fully busy.
  Cycles latency = 0;

  tlm_extension_base *clone() const override { return new Burst(*this); }
  void copy_from(const tlm_extension_base &other) override {
    *this = static_cast<const Burst &>(other);
  }
};

/// A resource that moves a fixed number of bytes a cycle.
class Bandwidth {
public:
  Bandwidth(double gigabytesPerSecond, const Target &target)
      : cyclesPerByte(target.clockMHz / (1000 * gigabytesPerSecond)) {}

  /// Queues some bytes, and returns when they are through.
  Cycles reserve(Cycles arrival, double bytes) {
    busy += bytes * cyclesPerByte;
    return freeAt = std::max(freeAt, arrival) + bytes * cyclesPerByte;
  }
  Cycles busyCycles() const { return busy; }

private:
  double cyclesPerByte;
  Cycles freeAt = 0;
  Cycles busy = 0;
};

struct MainMemoryInterface : Transport {
  /// The share of the last few thousand cycles for which it was busy, as of its last request.
  virtual double load() const = 0;
};

class MainMemory : public sc_core::sc_module, public MainMemoryInterface {
public:
  MainMemory(const sc_core::sc_module_name &name, const Target &target);
  void b_transport(tlm::tlm_generic_payload &payload, sc_core::sc_time &delay) override;
  double load() const override { return std::min(recentLoad, 1.0); }

  Bandwidth bandwidth;

private:
  double writeCost;
  double recentLoad = 0;
  Cycles lastRequest = 0;
};

/// The lines of GM that cores are reading now. A line serves one core at a time, so cores that read
/// the same addresses in the same order fall into single file.
class LineOwners {
public:
  /// When `core`, asking at `time`, can have the line that holds `address`. It then keeps other
  /// cores from it for `hold`.
  Cycles acquire(uint64_t address, unsigned core, Cycles time, Cycles hold);

private:
  struct Owner {
    uint64_t line = 0;
    unsigned core = 0;
    Cycles until = 0;
  };
  static constexpr unsigned hashBits = 10;
  std::array<Owner, 1 << hashBits> owners{}; ///< A collision forgets the older line.
};

class L2Cache : public sc_core::sc_module, public Transport {
public:
  L2Cache(const sc_core::sc_module_name &name, const Target &target, L2Contents &contents);
  void b_transport(tlm::tlm_generic_payload &payload, sc_core::sc_time &delay) override;

  sc_core::sc_port<MainMemoryInterface> memory{"memory"};
  Bandwidth bandwidth;
  LineOwners owners;

private:
  void forward(tlm::tlm_command command, uint64_t sectors, sc_core::sc_time &delay);

  const CostParameters &costs;
  L2Contents &contents;
  tlm::tlm_generic_payload refill;
};

} // namespace foothill
