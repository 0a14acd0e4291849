#pragma once

#include <string>
#include <vector>

namespace foothill::api {

/// Runs the `foothill` program that is installed with this library, and returns its standard
/// output. Its LLVM stays out of the caller's process. Throws std::runtime_error with what the
/// program said if it fails.
std::string runCompiler(const std::vector<std::string> &words);

} // namespace foothill::api
