#pragma once

#include <cstdint>
#include <string>

namespace foothill {

inline constexpr uint64_t mebibyte = 1 << 20;
inline constexpr std::string_view byteOrderMark = "\xEF\xBB\xBF";

/// "-" is standard input. UTF-16, which PowerShell's `>` writes, becomes UTF-8. Throws InputError
/// if the file cannot be read, is compressed or passes the limit, which also ends a pipe or a
/// device that never does.
std::string readInput(const std::string &path, uint64_t limit);

/// The same for a file that must be text. What is not UTF-8 is taken for GBK, or else for Windows'
/// Western code page.
std::string readText(const std::string &path, uint64_t limit);

/// What messages call the file.
inline std::string inputName(const std::string &path) { return path == "-" ? "<stdin>" : path; }

} // namespace foothill
