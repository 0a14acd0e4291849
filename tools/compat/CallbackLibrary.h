#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

namespace foothill::cli {

/// A shared library for this host, in which each function returns its constant. It is written
/// directly, so that no C compiler is needed. Nothing on a host other than x86-64 and AArch64.
std::optional<std::string> buildCallbackLibrary(const std::map<std::string, int64_t> &functions);

} // namespace foothill::cli
