#pragma once

#include "llvm/ADT/StringRef.h"

#include <string>

namespace foothill::cli {

/// A word of the command line without those options of the vendor's passes that have no meaning
/// here. A note on standard error names each that is dropped.
std::string dropIdlePassOptions(llvm::StringRef word);

} // namespace foothill::cli
