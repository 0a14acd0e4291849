// Finds the IR in a file that was saved from a terminal, a CI job or a bug report.
#pragma once

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/MemoryBuffer.h"

#include <vector>

namespace foothill {

/// The most bytes of a file of MLIR, or of a Program.
inline constexpr uint64_t largestSource = 1 << 30;

/// Reads a file, and refuses one that is plainly of another kind. Throws InputError.
std::string readSource(const std::string &path);

/// Bytecode stays as it is. Text loses its colour codes, the timestamps before its lines, and what
/// is outside its Markdown fences; each line keeps its number. Throws InputError if it is neither.
std::unique_ptr<llvm::MemoryBuffer> bufferOfSource(std::string bytes, const std::string &name);

/// Of a log of IR dumps, blanks all but the last that has `entry`, or else the last of all. Returns
/// the functions that only the other dumps define.
std::vector<std::string> keepOneDump(std::string &text, llvm::StringRef entry);

/// Makes spaces of all but the line ends. With no end, it does nothing.
void blank(std::string &text, size_t from, size_t to);

} // namespace foothill
