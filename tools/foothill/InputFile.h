#pragma once

#include <cstdint>
#include <string>

namespace foothill::cli {

/// The most that a command reads from one file, arrays apart.
inline constexpr uint64_t largestInput = 1 << 30;

/// "-" is standard input. Throws InputError if the file cannot be read or passes the limit.
std::string readInput(const std::string &path, uint64_t limit = largestInput);

} // namespace foothill::cli
