// L2 and the memory behind it, as TLM-2.0 targets. Each serves its requests in turn at a sustained
// rate, so cores that ask at once wait for one another.
#pragma once

#include "simulator/timing/L2Contents.h"
#include "simulator/timing/Simulation.h"
#include "simulator/timing/TimedInstruction.h"

#include <bitset>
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
  uint64_t missedRows = 0;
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

/// Who reads a line of GM now. Cores that read the same addresses at once get in each other's way.
class LineReaders {
public:
  /// When `core`, asking at `time`, may start. It then keeps other cores waiting for `hold`.
  Cycles join(unsigned core, Cycles time, Cycles hold);
  /// The further cores that have joined since the line was last idle.
  unsigned others() const { return cores.count() - 1; }
  void keepBusy(Cycles until) { busyUntil = std::max(busyUntil, until); }

private:
  std::bitset<128> cores;
  unsigned lastCore = 0;
  Cycles heldUntil = 0;
  Cycles busyUntil = 0;
};

class L2Cache : public sc_core::sc_module, public Transport {
public:
  L2Cache(const sc_core::sc_module_name &name, const Target &target, L2Contents &contents);
  void b_transport(tlm::tlm_generic_payload &payload, sc_core::sc_time &delay) override;

  sc_core::sc_port<MainMemoryInterface> memory{"memory"};
  Bandwidth bandwidth;
  LineReaders &readersOf(uint64_t address);

private:
  static constexpr unsigned lineHashBits = 9;

  void forward(tlm::tlm_command command, uint64_t sectors, sc_core::sc_time &delay);

  const CostParameters &costs;
  L2Contents &contents;
  tlm::tlm_generic_payload refill;
  /// By the hash of a line. A collision forgets the older one.
  std::array<std::pair<uint64_t, LineReaders>, 1 << lineHashBits> lines{};
};

} // namespace foothill
