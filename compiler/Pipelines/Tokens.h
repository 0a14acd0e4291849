// Enough of a lexer to search MLIR text before it is parsed.
#pragma once

#include "llvm/ADT/StringRef.h"

namespace foothill {

inline constexpr size_t nowhere = llvm::StringRef::npos;

/// Where the token after the one at `at` starts. Strings, comments and arrows count as one token,
/// and everything else as one for each character.
inline size_t nextToken(llvm::StringRef text, size_t at) {
  llvm::StringRef rest = text.drop_front(at);
  if (rest.starts_with("//"))
    return std::min(text.find_first_of("\r\n", at), text.size());
  if (rest.starts_with("->") || rest.starts_with("<="))
    return at + 2;
  if (text[at] != '"')
    return at + 1;
  for (++at; at < text.size() && text[at] != '"' && text[at] != '\n'; ++at)
    at += text[at] == '\\' ? 1 : 0;
  return std::min(at + 1, text.size());
}

/// The offset just past the `>` that closes the first `<` from `at` on.
inline size_t endOfAngles(llvm::StringRef text, size_t at) {
  for (int depth = 0; at < text.size(); at = nextToken(text, at)) {
    depth += text[at] == '<' ? 1 : 0;
    if (text[at] == '>' && --depth <= 0)
      return at + 1;
  }
  return nowhere;
}

} // namespace foothill
