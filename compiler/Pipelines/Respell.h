// Turns the text of other versions of MLIR into text that MLIR 19 parses.
#pragma once

#include "llvm/ADT/StringRef.h"

#include <optional>
#include <string>

namespace foothill {

/// Every character that is kept stays at its line and column.
void respell(std::string &text);

/// The offset of the first bracket that is nested deeper than `limit`.
std::optional<size_t> findDeepNesting(llvm::StringRef text, unsigned limit);

/// The offset at which an alias that is made of other aliases passes either limit once spelt out.
std::optional<size_t> findHugeAlias(llvm::StringRef text, unsigned mostLevels, uint64_t mostParts);

/// The offset of the first affine map that has more than `limit` characters.
std::optional<size_t> findLongAffineMap(llvm::StringRef text, size_t limit);

/// The offset of the first `permutation` or `dimensions` of a Linalg op that is no list of
/// integers. MLIR 19's parser crashes on one.
std::optional<size_t> findMalformedAxes(llvm::StringRef text);

/// The offset of the first byte outside strings and comments that is not ASCII.
std::optional<size_t> findForeignCharacter(llvm::StringRef text);

} // namespace foothill
