#include "simulator/timing/Simulation.h"

#include <cstdlib>

// The library refers to this, and calls it only from a `main` that we do not use.
extern "C" int sc_main(int, char **) { return EXIT_FAILURE; }

namespace foothill {
namespace {

std::mutex kernelMutex;

} // namespace

Simulation::Simulation() : lock(kernelMutex) {
  [[maybe_unused]] static const int bannerOff = setenv("SC_COPYRIGHT_MESSAGE", "DISABLE", 0);
  context = std::make_unique<sc_core::sc_simcontext>();
  sc_core::sc_curr_simcontext = sc_core::sc_default_global_context = context.get();
}

Simulation::~Simulation() {
  context.reset();
  sc_core::sc_curr_simcontext = sc_core::sc_default_global_context = nullptr;
}

void Simulation::run() { sc_core::sc_start(); }

} // namespace foothill
