#include "compiler/Pipelines/Respell.h"

#include "compiler/Pipelines/SourceText.h"
#include "compiler/Pipelines/Tokens.h"

#include "llvm/ADT/StringExtras.h"

using llvm::StringRef;

namespace foothill {

static size_t findToken(StringRef text, size_t at, char token) {
  while (at < text.size() && text[at] != token)
    at = nextToken(text, at);
  return at < text.size() ? at : nowhere;
}

/// Newer versions write `: from to to` after the casts between tensors and memrefs. MLIR 19 takes
/// the memref alone.
static void dropTensorType(std::string &text, size_t op, bool tensorComesFirst) {
  StringRef view = text;
  size_t colon = findToken(view, op, ':');
  if (size_t brace = findToken(view.take_front(colon), op, '{'); brace != nowhere)
    colon = findToken(view, findToken(view, brace, '}'), ':');
  size_t firstEnd = endOfAngles(view, colon);
  size_t keyword = view.find_first_not_of(" \t\r\n", firstEnd);
  StringRef rest = view.substr(keyword);
  if (!rest.consume_front("to") || rest.empty() || !llvm::isSpace(rest.front()))
    return;
  if (tensorComesFirst)
    blank(text, colon + 1, keyword + 2);
  else
    blank(text, keyword, endOfAngles(view, keyword));
}

/// Newer versions give these ops properties, which are only hints.
static void dropProperties(std::string &text, size_t op) {
  size_t operandsEnd = findToken(text, op, ')');
  if (StringRef(text).substr(operandsEnd).starts_with(") <{"))
    blank(text, operandsEnd + 1, endOfAngles(text, operandsEnd));
}

void respell(std::string &text) {
  for (size_t at = 0; at < text.size(); at = nextToken(text, at)) {
    StringRef rest = StringRef(text).drop_front(at);
    if (rest.starts_with("bufferization.to_tensor ")) {
      dropTensorType(text, at, false);
    } else if (rest.starts_with("bufferization.to_buffer ") ||
               rest.starts_with("bufferization.to_memref ")) {
      StringRef name = "bufferization.to_memref";
      llvm::copy(name, text.begin() + ptrdiff_t(at));
      dropTensorType(text, at, true);
    } else if (StringRef older = " syn_instr_mode = "; rest.starts_with(older)) {
      text.replace(at, older.size(), " sync_instr_mode =");
    } else if (rest.starts_with("llvm.intr.assume ")) {
      blank(text, at, std::min(text.find('\n', at), text.size()));
    } else if (rest.starts_with("\"llvm.intr.assume\"(") || rest.starts_with("\"arith.trunci\"(")) {
      dropProperties(text, at);
    } else if (rest.starts_with(", #ave.vector_layout<")) {
      blank(text, at, endOfAngles(text, at));
    }
  }
}

} // namespace foothill
