#pragma once

#include <cstdint>
#include <string>

namespace foothill {

inline constexpr uint64_t mebibyte = 1 << 20;

/// "-" is standard input. Throws InputError if the file cannot be read or passes the limit, which
/// also ends a pipe or a device that never does.
std::string readBytes(const std::string &path, uint64_t limit);

/// The same for formats whose text is UTF-8. It also refuses UTF-16 and compressed files by name.
std::string readInput(const std::string &path, uint64_t limit);

/// What messages call the file.
inline std::string inputName(const std::string &path) { return path == "-" ? "<stdin>" : path; }

} // namespace foothill
