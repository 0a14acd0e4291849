#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>

namespace foothill::profile {

/// Lines of a file by their numbers.
using Excerpt = std::map<unsigned, std::string>;

/// The wanted lines with a few around each, and all of a text that is short. Long lines are cut.
Excerpt excerptOfText(std::string_view text, const std::set<unsigned> &wanted);

/// Only the wanted lines and those around them, since a page gets passed on and the IR may name
/// any file. Empty if the file cannot be read.
Excerpt excerptOfFile(const std::string &path, const std::set<unsigned> &wanted);

} // namespace foothill::profile
