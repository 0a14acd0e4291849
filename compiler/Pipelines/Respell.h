// Turns the text of other versions of MLIR into text that MLIR 19 parses.
#pragma once

#include <string>

namespace foothill {

/// Every character that is kept stays at its line and column.
void respell(std::string &text);

} // namespace foothill
