#include "compiler/Pipelines/SourceText.h"

#include "compiler/Pipelines/Tokens.h"
#include "compiler/Support/Halves.h"
#include "models/Error.h"
#include "models/InputFile.h"
#include "models/SourceLines.h"

#include "mlir/Bytecode/BytecodeReader.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"

using llvm::StringRef;

namespace foothill {
namespace {

constexpr llvm::StringLiteral bannerStart = "// -----// IR Dump ", fence = "```";

/// MLIR's own buffers copy their text, and are null if there is no room for that.
class StringBuffer final : public llvm::MemoryBuffer {
public:
  StringBuffer(std::string bytes, std::string name)
      : text(std::move(bytes)), name(std::move(name)) {
    init(text.data(), text.data() + text.size(), /*RequiresNullTerminator=*/true);
  }
  StringRef getBufferIdentifier() const override { return name; }
  BufferKind getBufferKind() const override { return MemoryBuffer_Malloc; }

private:
  std::string text;
  std::string name;
};

/// Replaces each line by what `change` gives for it.
std::string mapLines(StringRef text, llvm::function_ref<std::string(StringRef)> change) {
  std::string changed;
  changed.reserve(text.size() + 1);
  for (StringRef line : llvm::split(text, '\n'))
    changed.append(change(line)).push_back('\n');
  changed.pop_back();
  return changed;
}

/// If some blocks are marked as MLIR, the others are commands and their output.
std::string insideFences(StringRef text) {
  const bool anyMarked = text.contains("```mlir");
  bool isOpen = false, isWanted = false;
  return mapLines(text, [&](StringRef line) {
    if (!line.starts_with(fence))
      return isWanted ? line.str() : "";
    isOpen = !isOpen;
    isWanted = isOpen && (!anyMarked || line.starts_with("```mlir"));
    return std::string();
  });
}

llvm::SetVector<StringRef> kernelsDefinedIn(StringRef text) {
  llvm::SetVector<StringRef> names;
  for (StringRef line : llvm::split(text, '\n'))
    if (line.ltrim().starts_with("func.func @") && line.rtrim().ends_with("{"))
      names.insert(kernelName(line.split('@').second.split('(').first));
  return names;
}

/// The last banner before `end`.
size_t findBanner(StringRef text, size_t end) {
  const size_t banner = text.take_front(end).rfind(bannerStart);
  return banner != nowhere && (banner == 0 || text[banner - 1] == '\n') ? banner : nowhere;
}

/// A pass on functions leaves a dump of each, such as the two halves of a mixed kernel.
size_t firstBannerOfPass(StringRef text, size_t banner) {
  auto title = [&](size_t at) { return text.substr(at).split('\n').first; };
  auto function = [&](size_t at) { return text.substr(at).split('\n').second.split('(').first; };
  llvm::SmallVector<StringRef> kept = {function(banner)};
  while (banner != 0) {
    size_t earlier = text.take_front(banner).rfind(title(banner));
    if (earlier == nowhere || !text.slice(earlier, banner).rtrim().ends_with("\n}") ||
        text.slice(earlier, banner).count("// -----//") != 1 ||
        !function(earlier).starts_with("func.func") || llvm::is_contained(kept, function(earlier)))
      break;
    kept.push_back(function(earlier));
    banner = earlier;
  }
  return banner;
}

/// A dump is often saved with whatever else the compiler printed after it.
void blankTrailingMessages(std::string &text) {
  const StringRef view = text;
  const size_t lastBrace = view.rfind("\n}");
  if (lastBrace == nowhere)
    return;
  for (size_t line = view.find('\n', lastBrace + 1); line != nowhere;) {
    size_t next = view.find('\n', line + 1);
    if (!view.substr(line + 1).starts_with("#"))
      blank(text, line, std::min(next, text.size()));
    line = next;
  }
}

} // namespace

void blank(std::string &text, size_t from, size_t to) {
  if (to == nowhere)
    return;
  for (size_t at = from; at < to; ++at)
    if (text[at] != '\n')
      text[at] = ' ';
}

std::string readSource(const std::string &path) {
  if (path.ends_with(".py"))
    throw InputError("this is a Python script: run it with `foothill python`", {path});
  std::string bytes = readInput(path, largestSource);
  if (bytes.starts_with("\x93NUMPY"))
    throw InputError("this is an array, not a kernel: give it with --arg", {inputName(path)});
  return bytes;
}

std::unique_ptr<llvm::MemoryBuffer> bufferOfSource(std::string bytes, const std::string &name) {
  constexpr size_t sniffed = 256;
  if (!mlir::isBytecode({bytes, name})) {
    if (StringRef(bytes).take_front(sniffed).contains('\0'))
      throw InputError("this is not MLIR text, MLIR bytecode or a Program", {name});
    bytes = mapLines(bytes, plainLine);
    if (bytes.starts_with(fence) || StringRef(bytes).contains("\n```"))
      bytes = insideFences(bytes);
  }
  return std::make_unique<StringBuffer>(std::move(bytes), name);
}

std::vector<std::string> keepOneDump(std::string &text, StringRef entry) {
  const StringRef view = text;
  size_t banner = findBanner(view, view.size()), end = view.size();
  if (banner == nowhere)
    return {};
  banner = firstBannerOfPass(view, banner);
  for (size_t from = banner, to = end; !entry.empty() && from != nowhere;) {
    from = firstBannerOfPass(view, from);
    if (kernelsDefinedIn(view.slice(from, to)).contains(kernelName(entry))) {
      banner = from;
      end = to;
      break;
    }
    to = from;
    from = findBanner(view, to);
  }
  llvm::SetVector<StringRef> others = kernelsDefinedIn(view);
  others.set_subtract(kernelsDefinedIn(view.slice(banner, end)));
  std::vector<std::string> skipped(others.begin(), others.end());
  blank(text, 0, banner);
  blank(text, end, text.size());
  blankTrailingMessages(text);
  return skipped;
}

} // namespace foothill
