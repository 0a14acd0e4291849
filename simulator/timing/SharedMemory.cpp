#include "simulator/timing/SharedMemory.h"

#include "models/Cost.h"
#include "models/CostParameters.h"

namespace foothill {

MainMemory::MainMemory(const sc_core::sc_module_name &name, const Target &target)
    : sc_module(name), bandwidth(target.costs->memoryGBps, target) {}

void MainMemory::b_transport(tlm::tlm_generic_payload &payload, sc_core::sc_time &delay) {
  Cycles start = now();
  delay = toTime(bandwidth.reserve(start + toCycles(delay), payload.get_data_length()) - start);
  payload.set_response_status(tlm::TLM_OK_RESPONSE);
}

L2Cache::L2Cache(const sc_core::sc_module_name &name, const Target &target, L2Contents &contents)
    : sc_module(name), bandwidth(target.costs->l2GBps, target), costs(*target.costs),
      contents(contents) {}

void L2Cache::b_transport(tlm::tlm_generic_payload &payload, sc_core::sc_time &delay) {
  Burst &burst = *payload.get_extension<Burst>();
  uint64_t address = payload.get_address(), rowBytes = payload.get_data_length();
  L2Contents::Traffic traffic;
  contents.accessRows(address, rowBytes, burst.rows, burst.stride, payload.is_write(), burst.bypass,
                      traffic);

  burst.requests = requestCount(address, rowBytes, burst.rows, burst.stride, costs.requestBytes);
  burst.missShare = static_cast<double>(traffic.fetched) / traffic.touched;
  if (payload.is_write())
    burst.latency = costs.writeLatency;
  else
    burst.latency = traffic.fetched != 0 ? costs.missLatency : costs.hitLatency;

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
  payload.set_response_status(tlm::TLM_OK_RESPONSE);
}

void L2Cache::forward(tlm::tlm_command command, uint64_t sectors, sc_core::sc_time &delay) {
  refill.set_command(command);
  refill.set_data_length(sectors * sectorBytes);
  memory->b_transport(refill, delay);
}

} // namespace foothill
