// A libFuzzer target for the syntax and the verifiers of our dialects.
#include "compiler/Pipelines/Reader.h"
#include "compiler/Pipelines/Registration.h"
#include "models/Error.h"

#include "llvm/ADT/StringExtras.h"

#include <random>

using llvm::StringRef;

namespace {

bool isInWord(char c) { return llvm::isAlnum(c) || StringRef("_.%#!@^").contains(c); }

/// Words, and single marks. Each keeps the white space that follows it.
std::vector<StringRef> tokensOf(StringRef text) {
  std::vector<StringRef> tokens;
  while (!text.empty()) {
    size_t length = std::max<size_t>(1, text.take_while(isInWord).size());
    length += text.drop_front(length).take_while(llvm::isSpace).size();
    tokens.push_back(text.take_front(length));
    text = text.drop_front(length);
  }
  return tokens;
}

/// A token of like kind mostly still parses, and so reaches the verifiers.
bool areAlike(StringRef a, StringRef b) {
  return (llvm::isDigit(a[0]) && llvm::isDigit(b[0])) ||
         (a[0] == b[0] && a.contains('.') == b.contains('.') && a.trim() != b.trim());
}

void mutate(std::vector<StringRef> &tokens, std::minstd_rand &random) {
  static constexpr StringRef numbers[] = {"0", "1", "-1", "7", "4294967296", "9223372036854775807"};
  auto at = tokens.begin() + ptrdiff_t(random() % tokens.size());
  auto other = tokens.begin() + ptrdiff_t(random() % tokens.size());
  auto shortRun = [&](auto from) {
    return from + std::min<ptrdiff_t>(1 + ptrdiff_t(random() % 6), tokens.end() - from);
  };
  if (unsigned kind = random() % 8; kind == 0) {
    tokens.erase(at, shortRun(at));
  } else if (kind == 1) {
    std::vector<StringRef> run(other, shortRun(other));
    tokens.insert(at, run.begin(), run.end());
  } else if (kind < 5 && llvm::all_of(at->trim(), llvm::isDigit)) {
    *at = numbers[random() % std::size(numbers)];
  } else if (auto like = std::find_if(other, tokens.end(), std::bind_front(areAlike, *at));
             like != tokens.end()) {
    *at = *like;
  }
}

} // namespace

extern "C" size_t LLVMFuzzerMutate(char *data, size_t size, size_t room);

extern "C" size_t LLVMFuzzerCustomMutator(char *data, size_t size, size_t room, unsigned seed) {
  std::minstd_rand random(seed);
  const StringRef original(data, size);
  if (size == 0 || random() % 8 == 0)
    return LLVMFuzzerMutate(data, size, room);
  std::string text;
  for (unsigned attempt = 0; attempt < 100 && (attempt == 0 || text == original); ++attempt) {
    std::vector<StringRef> tokens = tokensOf(original);
    mutate(tokens, random);
    text = llvm::join(tokens, "");
  }
  return text.copy(data, room);
}

extern "C" int LLVMFuzzerTestOneInput(const char *data, size_t size) {
  // A context never frees a type or an attribute, and a new one costs more than most inputs.
  static std::optional<mlir::MLIRContext> context;
  if (static unsigned uses = 0; uses++ % 1000 == 0) {
    mlir::DialectRegistry registry;
    foothill::registerDialects(registry);
    context.emplace(registry, mlir::MLIRContext::Threading::DISABLED);
    context->printOpOnDiagnostic(false);
    context->getDiagEngine().registerHandler([](mlir::Diagnostic &said) { (void)said.str(); });
  }
  llvm::SourceMgr sources;
  try {
    sources.AddNewSourceBuffer(foothill::bufferOfSource({data, size}, "input"), {});
  } catch (const foothill::InputError &) {
    return 0;
  }
  if (auto module = foothill::readModule(sources, &*context, size % 2 == 0 ? "" : "f"))
    module->print(llvm::nulls(), mlir::OpPrintingFlags().assumeVerified());
  return 0;
}
