#pragma once

#include <cstdint>

namespace foothill {

/// What this process can still take without being killed for it: the host's free memory, or the
/// limit of its container if that is less.
uint64_t availableHostBytes();

/// Asks the C library to keep freed blocks of the size of a tile, on huge pages. Otherwise it
/// returns them to the system after each instruction, and a simulated matmul spends half its time
/// on page faults. For a program to call as it starts, since it holds for the whole process.
void tuneHeap();

} // namespace foothill
