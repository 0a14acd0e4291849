// Finds the text on which MLIR 19's parser would crash, or give a message that does not help.
#pragma once

#include "llvm/ADT/StringRef.h"

#include <optional>

namespace foothill {

/// The offset of the first bracket that is nested deeper than `limit`.
std::optional<size_t> findDeepNesting(llvm::StringRef text, unsigned limit);

/// The offset at which an alias that is made of other aliases passes either limit once spelt out.
std::optional<size_t> findHugeAlias(llvm::StringRef text, unsigned mostLevels, uint64_t mostParts);

/// The offset of the first affine map that has more than `limit` characters.
std::optional<size_t> findLongAffineMap(llvm::StringRef text, size_t limit);

/// The offset of the first `permutation` or `dimensions` of a Linalg op that is no list of
/// integers. MLIR 19's parser crashes on one.
std::optional<size_t> findMalformedAxes(llvm::StringRef text);

/// The offset of the first value that an op names ahead of its regions, and that is defined inside
/// them. The parser would free the operand that it already holds.
std::optional<size_t> findUseOfInnerValue(llvm::StringRef text);

/// The offset of the first byte outside strings and comments that is not ASCII.
std::optional<size_t> findForeignCharacter(llvm::StringRef text);

} // namespace foothill
