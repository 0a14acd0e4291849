#include "compiler/Pipelines/Respell.h"

#include "compiler/Pipelines/SourceText.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"

using llvm::StringRef;

namespace foothill {

constexpr size_t nowhere = StringRef::npos;

/// Where the token after the one at `at` starts. Strings, comments and arrows count as one token,
/// and everything else as one for each character.
static size_t nextToken(StringRef text, size_t at) {
  StringRef rest = text.drop_front(at);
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
static size_t endOfAngles(StringRef text, size_t at) {
  for (int depth = 0; at < text.size(); at = nextToken(text, at)) {
    depth += text[at] == '<' ? 1 : 0;
    if (text[at] == '>' && --depth <= 0)
      return at + 1;
  }
  return nowhere;
}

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

std::optional<size_t> findDeepNesting(StringRef text, unsigned limit) {
  std::string open;
  for (size_t at = 0; at < text.size(); at = nextToken(text, at)) {
    if (size_t kind = StringRef("([{<").find(text[at]); kind != nowhere) {
      if (!text.drop_front(at).starts_with("<="))
        open.push_back(")]}>"[kind]);
      if (open.size() > limit)
        return at;
    } else if (!open.empty() && text[at] == open.back()) {
      open.pop_back();
    }
  }
  return std::nullopt;
}

std::optional<size_t> findHugeAlias(StringRef text, unsigned mostLevels, uint64_t mostParts) {
  struct Expansion {
    unsigned levels = 0;
    uint64_t parts = 1;
  };
  llvm::StringMap<Expansion> aliases;
  Expansion *open = nullptr;
  unsigned brackets = 0;
  bool countsParts = false;
  bool isAwaited = false; // A value, after an equals sign.
  for (size_t at = 0; at < text.size(); at = nextToken(text, at)) {
    brackets += StringRef("([{<").contains(text[at]) && !text.drop_front(at).starts_with("<=");
    brackets -= brackets != 0 && StringRef(")]}>").contains(text[at]);
    if (!llvm::isSpace(text[at]))
      isAwaited = text[at] == '=';
    else if (text[at] == '\n' && brackets == 0 && !isAwaited)
      open = nullptr;
    if (text[at] != '!' && text[at] != '#')
      continue;
    const size_t end = text.find_if_not(
        [](char c) { return llvm::isAlnum(c) || StringRef("_$.-").contains(c); }, at + 1);
    const StringRef name = text.slice(at, end), rest = text.substr(end).ltrim();
    if (brackets == 0 && rest.starts_with("=")) {
      open = &aliases[name];
      // Locations share their parts, and are never spelt out.
      countsParts = !rest.drop_front().ltrim().starts_with("loc");
    } else if (auto used = aliases.find(name); open && used != aliases.end()) {
      open->levels = std::max(open->levels, used->second.levels + brackets);
      open->parts += countsParts ? used->second.parts : 0;
      if (open->levels > mostLevels || open->parts > mostParts)
        return at;
    }
  }
  return std::nullopt;
}

std::optional<size_t> findLongAffineMap(StringRef text, size_t limit) {
  for (size_t at = 0; at < text.size(); at = nextToken(text, at)) {
    StringRef rest = text.drop_front(at);
    if (rest.starts_with("affine_map<") && rest.size() > limit &&
        endOfAngles(rest.take_front(limit), 0) == nowhere)
      return at;
  }
  return std::nullopt;
}

static StringRef skipSpace(StringRef text) {
  while ((text = text.ltrim()).starts_with("//"))
    text = text.drop_front(nextToken(text, 0));
  return text;
}

static bool startsWithAxes(StringRef text) {
  auto take = [&](StringRef token) {
    text = skipSpace(text);
    return text.consume_front(token);
  };
  if (!take("["))
    return false;
  if (take("]"))
    return true;
  do {
    int32_t axis = 0;
    text = skipSpace(text);
    if (text.consumeInteger(10, axis))
      return false;
  } while (take(","));
  return take("]");
}

std::optional<size_t> findMalformedAxes(StringRef text) {
  bool isInOp = false;
  for (size_t at = 0; at < text.size(); at = nextToken(text, at)) {
    StringRef rest = text.drop_front(at);
    if (rest.consume_front("linalg.")) {
      isInOp = rest.starts_with("transpose") || rest.starts_with("broadcast") ||
               rest.starts_with("reduce");
    } else if (isInOp && (rest.consume_front("permutation") || rest.consume_front("dimensions")) &&
               skipSpace(rest).starts_with("=")) {
      if (!startsWithAxes(skipSpace(rest).drop_front()))
        return at;
      isInOp = false;
    }
  }
  return std::nullopt;
}

std::optional<size_t> findForeignCharacter(StringRef text) {
  for (size_t at = 0; at < text.size(); at = nextToken(text, at))
    if (!llvm::isASCII(text[at]))
      return at;
  return std::nullopt;
}

} // namespace foothill
