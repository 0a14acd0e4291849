#pragma once

#include <string>
#include <vector>

namespace foothill {

bool equalsIgnoringCase(std::string_view a, std::string_view b);

/// "; did you mean 'x'?" for the candidate nearest to a misspelt word, or nothing if none is near.
std::string didYouMean(std::string_view word, const std::vector<std::string> &candidates);

} // namespace foothill
