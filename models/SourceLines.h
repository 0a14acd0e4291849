// The lines of a user's source file as locations count them.
#pragma once

#include <string>
#include <vector>

namespace foothill {

/// A line without a byte order mark, a terminal's colour codes or a CI job's timestamp.
std::string plainLine(std::string_view line);

/// Up to `most` plain lines. None unless the path is a regular file that can be read.
std::vector<std::string> readSourceLines(const std::string &path, size_t most = SIZE_MAX);

} // namespace foothill
