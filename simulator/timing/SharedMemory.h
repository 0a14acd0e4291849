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
  Cycles reserve(Cycles arrival, uint64_t bytes) {
    busy += bytes * cyclesPerByte;
    return freeAt = std::max(freeAt, arrival) + bytes * cyclesPerByte;
  }
  Cycles busyCycles() const { return busy; }

private:
  double cyclesPerByte;
  Cycles freeAt = 0;
  Cycles busy = 0;
};

class MainMemory : public sc_core::sc_module, public Transport {
public:
  MainMemory(const sc_core::sc_module_name &name, const Target &target);
  void b_transport(tlm::tlm_generic_payload &payload, sc_core::sc_time &delay) override;

  Bandwidth bandwidth;
};

class L2Cache : public sc_core::sc_module, public Transport {
public:
  L2Cache(const sc_core::sc_module_name &name, const Target &target, L2Contents &contents);
  void b_transport(tlm::tlm_generic_payload &payload, sc_core::sc_time &delay) override;

  sc_core::sc_port<Transport> memory{"memory"};
  Bandwidth bandwidth;

private:
  void forward(tlm::tlm_command command, uint64_t sectors, sc_core::sc_time &delay);

  const CostParameters &costs;
  L2Contents &contents;
  tlm::tlm_generic_payload refill;
};

} // namespace foothill
