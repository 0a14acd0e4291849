#include "tools/foothill/Progress.h"

#include "simulator/report/Text.h"

#include <iostream>
#include <unistd.h>
#include <utility>

namespace foothill::cli {
namespace {

using namespace std::chrono_literals;

constexpr char eraseLine[] = "\r\033[K";

} // namespace

Progress::Progress() : nextUpdate(isatty(STDERR_FILENO) ? start + 1s : Clock::time_point::max()) {}

Progress::~Progress() {
  if (shown)
    std::cerr << eraseLine;
}

void Progress::update(uint64_t instructions, uint64_t blocksDone, uint64_t blocks) {
  Clock::time_point now = Clock::now();
  if (now - start > 30s && !std::exchange(hasAdvised, true))
    std::cerr << (shown ? eraseLine : "")
              << concat(
                     "note: still simulating after ", counted(instructions, "instruction"),
                     "; if a loop may be endless, --max-instructions N stops it and says where\n");
  if (now < nextUpdate)
    return;
  nextUpdate = now + 200ms;
  shown = true;
  std::cerr << concat(eraseLine, "simulating: ", blocksDone, " of ", counted(blocks, "block"), ", ",
                      counted(instructions, "instruction"), ", ", (now - start) / 1s, " s");
}

} // namespace foothill::cli
