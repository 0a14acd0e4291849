#include "tools/foothill/Commands.h"

#include <cstdio>
#include <iostream>

namespace foothill::cli {

ExitStatus targetsCommand(const Options &options) {
  if (!options.target.empty()) {
    std::cout << describeTarget(options.target);
    return Fine;
  }
  std::printf("%-22s %5s %5s %6s %7s %7s %7s\n", "target", "MHz", "cube", "vector", "UB KiB",
              "L1 KiB", "L2 MiB");
  for (const std::string &name : builtInTargetNames()) {
    Target target = loadTarget(name);
    auto kib = [&](Space space) { return static_cast<unsigned>(target.memory(space).bytes >> 10); };
    std::printf("%-22s %5u %5u %6u %7u %7u %7u%s\n", name.c_str(), target.clockMHz,
                target.cubeCores, target.vectorCores, kib(Space::UB), kib(Space::L1),
                static_cast<unsigned>(target.l2Bytes >> 20),
                name == defaultTargetName ? "  (default)" : "");
  }
  return Fine;
}

} // namespace foothill::cli
