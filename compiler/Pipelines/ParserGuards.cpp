#include "compiler/Pipelines/ParserGuards.h"

#include "compiler/Pipelines/Tokens.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"

#include <vector>

using llvm::StringRef;

namespace foothill {

/// The name that starts at `at`, with its sigil.
static StringRef nameAt(StringRef text, size_t at) {
  auto isInName = [](char c) { return llvm::isAlnum(c) || StringRef("_$.-").contains(c); };
  return text.slice(at, text.find_if_not(isInName, at + 1));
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
    const StringRef name = nameAt(text, at), rest = text.substr(at + name.size()).ltrim();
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
  // To MLIR a null is space, and a form feed is not.
  constexpr auto space = llvm::StringLiteral::withInnerNUL(" \t\r\n\0");
  while ((text = text.ltrim(space)).starts_with("//"))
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

/// Whether the text goes on as a list of results does after one of them.
static bool endsResults(StringRef rest) {
  for (;;) {
    if (rest.consume_front(":"))
      rest = rest.drop_while(llvm::isDigit);
    rest = rest.ltrim();
    if (!rest.consume_front(",") || !rest.ltrim().starts_with("%"))
      return rest.starts_with("=");
    rest = rest.ltrim().drop_front(nameAt(rest.ltrim(), 0).size());
  }
}

std::optional<size_t> findUseOfInnerValue(StringRef text) {
  struct Level {
    llvm::StringMap<size_t> named; ///< By the op that is being read between these braces.
    bool isIsolated = false;       ///< Whether that op's regions see no value from outside.
    unsigned brackets = 0;
  };
  std::vector<Level> levels(1);
  size_t endOfLabel = 0, endOfList = 0;
  for (size_t at = 0, next = 0; at < text.size(); at = next) {
    const char first = text[at];
    const bool isName = llvm::isAlnum(first) || StringRef("%^#!@").contains(first);
    next = isName ? at + nameAt(text, at).size() : nextToken(text, at);
    const StringRef token = text.slice(at, next), rest = text.drop_front(next);
    Level &level = levels.back();
    if (first == '{') {
      levels.emplace_back();
    } else if (first == '}' && levels.size() > 1) {
      levels.pop_back();
    } else if (first == '(' || first == '[') {
      ++level.brackets;
    } else if (first == ')' || first == ']') {
      level.brackets -= level.brackets != 0;
    } else if (first == '^' && rest.starts_with("(") && at >= endOfList) {
      endOfList = text.find(')', at);
      endOfLabel = text.substr(endOfList).starts_with("):") ? endOfList : 0;
    } else if (first == '%' && (at < endOfLabel || (level.brackets == 0 && endsResults(rest)))) {
      for (const Level &outer : llvm::drop_begin(llvm::reverse(levels))) {
        if (outer.isIsolated)
          break;
        if (auto use = outer.named.find(token); use != outer.named.end())
          return use->second;
      }
    } else if (first == '%' && !rest.ltrim().starts_with("=")) {
      level.named.try_emplace(token, at);
    } else if (level.brackets == 0 && (first == '"' || token == "module" ||
                                       (llvm::isAlpha(first) && token.contains('.')))) {
      level.named.clear();
      level.isIsolated = token.rtrim('"').ends_with("func") || token.rtrim('"').ends_with("module");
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
