#include "tools/foothill/Patch.h"

#include <set>

using namespace mlir;

namespace foothill::cli {
namespace {

/// On an old op, its index. An address would not do, as a new op can take that of an erased one.
constexpr StringLiteral tagName = "foothill.patch";

using Lines = SmallVector<StringRef>;

StringRef indentOf(StringRef line) { return line.take_front(line.size() - line.ltrim().size()); }

/// The index of the line that closes the block which holds line `first`.
size_t closingLine(const Lines &text, size_t first) {
  int depth = 0;
  for (size_t line = first; line < text.size(); ++line) {
    for (char character : text[line].split("//").first) {
      depth += (character == '{') - (character == '}');
      if (depth < 0)
        return line;
    }
  }
  return text.size();
}

} // namespace

Patch::Patch(ModuleOp module) : module(module) {
  Builder builder(module);
  module.walk([&](Operation *op) {
    auto place = op->getLoc()->findInstanceOf<FileLineColLoc>();
    op->setDiscardableAttr(tagName, builder.getIndexAttr(lines.size()));
    lines.push_back(place ? place.getLine() : 0);
  });
}

std::optional<std::string> Patch::apply(StringRef source) {
  Lines text;
  source.split(text, '\n');
  DenseMap<Operation *, size_t> lineOf; // Indices into `text`.
  SmallVector<Operation *> added;
  std::multiset<unsigned> erased(lines.begin(), lines.end());
  module.walk([&](Operation *op) {
    if (auto tag = cast_if_present<IntegerAttr>(op->removeDiscardableAttr(tagName))) {
      lineOf[op] = size_t{lines[tag.getInt()]} - 1;
      erased.erase(erased.find(lines[tag.getInt()]));
    } else {
      added.push_back(op);
    }
  });

  std::map<size_t, std::string> before;
  for (Operation *op : added) {
    Operation *next = op, *previous = op;
    while (next && !lineOf.contains(next))
      next = next->getNextNode();
    while (previous && !lineOf.contains(previous))
      previous = previous->getPrevNode();
    // A terminator that the text leaves out has the line of the op around it.
    bool atEnd = !next || lineOf[next] <= lineOf[op->getParentOp()];
    Operation *peer = atEnd ? previous : next;
    if (op->getNumOperands() + op->getNumResults() != 0 || !peer || lineOf[peer] >= text.size())
      return std::nullopt;
    size_t line = atEnd ? closingLine(text, lineOf[peer]) : lineOf[peer];
    while (line > 0 && text[line - 1].ltrim().starts_with("//"))
      --line;
    llvm::raw_string_ostream out(before[line]);
    out << indentOf(text[lineOf[peer]]);
    op->print(out, OpPrintingFlags().useLocalScope().assumeVerified());
    out << (text.front().ends_with('\r') ? "\r\n" : "\n");
  }

  std::string result;
  for (auto [index, line] : llvm::enumerate(text)) {
    result += before[index];
    if (!erased.contains(index + 1))
      result += line.str() + (index + 1 < text.size() ? "\n" : "");
  }
  return result;
}

} // namespace foothill::cli
