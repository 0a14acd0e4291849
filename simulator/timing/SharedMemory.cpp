#include "simulator/timing/SharedMemory.h"

#include "models/Cost.h"
#include "models/CostParameters.h"

#include <utility>

namespace foothill {
namespace {

constexpr Cycles loadWindow = 4096;
constexpr uint64_t lineBytes = 512;

} // namespace

MainMemory::MainMemory(const sc_core::sc_module_name &name, const Target &target)
    : sc_module(name), bandwidth(target.costs->memoryGBps, target),
      writeCost(target.costs->memoryWriteCost) {}

void MainMemory::b_transport(tlm::tlm_generic_payload &payload, sc_core::sc_time &delay) {
  Cycles start = now(), busyBefore = bandwidth.busyCycles();
  double bytes = payload.get_data_length() * (payload.is_write() ? writeCost : 1);
  delay = toTime(bandwidth.reserve(start + toCycles(delay), bytes) - start);
  if (bytes != 0) {
    recentLoad = (recentLoad * loadWindow + bandwidth.busyCycles() - busyBefore) /
                 (loadWindow + start - lastRequest);
    lastRequest = start;
  }
  payload.set_response_status(tlm::TLM_OK_RESPONSE);
}

Cycles LineReaders::join(unsigned core, Cycles time, Cycles hold) {
  if (time > busyUntil)
    cores.reset();
  cores[core % cores.size()] = true;
  if (std::exchange(lastCore, core) != core)
    time = std::max(time, heldUntil);
  heldUntil = time + hold;
  return time;
}

L2Cache::L2Cache(const sc_core::sc_module_name &name, const Target &target, L2Contents &contents)
    : sc_module(name), bandwidth(target.costs->l2GBps, target), costs(*target.costs),
      contents(contents) {}

LineReaders &L2Cache::readersOf(uint64_t address) {
  uint64_t line = address / lineBytes;
  auto &[tag, readers] = lines[line * 0x9e3779b97f4a7c15 >> (64 - lineHashBits)];
  if (std::exchange(tag, line) != line)
    readers = {};
  return readers;
}

void L2Cache::b_transport(tlm::tlm_generic_payload &payload, sc_core::sc_time &delay) {
  Burst &burst = *payload.get_extension<Burst>();
  uint64_t address = payload.get_address(), rowBytes = payload.get_data_length();
  L2Contents::Traffic traffic;
  contents.accessRows(address, rowBytes, burst.rows, burst.stride, payload.is_write(), burst.bypass,
                      traffic);

  burst.requests = requestCount(address, rowBytes, burst.rows, burst.stride, costs.requestBytes);
  burst.missedRows = traffic.missed;

  // Fills and write-backs pass through the cache's array too.
  uint64_t sectors = traffic.touched + (burst.bypass ? 0 : traffic.fetched + traffic.writtenBack);
  Cycles start = now();
  Cycles served = bandwidth.reserve(start + toCycles(delay), sectors * sectorBytes);
  if (traffic.writtenBack != 0)
    forward(tlm::TLM_WRITE_COMMAND, traffic.writtenBack, delay);
  // Reads are answered in order, so even one that hits waits for the misses before it.
  if (payload.is_read())
    forward(tlm::TLM_READ_COMMAND, traffic.fetched, delay);
  delay = std::max(delay, toTime(served - start));

  burst.latency = payload.is_write() ? costs.writeLatency : costs.hitLatency;
  // Bursts queue here as at one server. A real memory has many channels, and queues grow at some of
  // them well before all are busy.
  double load = memory->load();
  burst.congestion = load * load * load;
  if (traffic.missed != 0)
    burst.latency = costs.missLatency + costs.loadedLatency * burst.congestion;
  payload.set_response_status(tlm::TLM_OK_RESPONSE);
}

void L2Cache::forward(tlm::tlm_command command, uint64_t sectors, sc_core::sc_time &delay) {
  refill.set_command(command);
  refill.set_data_length(sectors * sectorBytes);
  memory->b_transport(refill, delay);
}

} // namespace foothill
