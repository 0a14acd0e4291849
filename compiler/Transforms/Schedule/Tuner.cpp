#include "compiler/Transforms/Schedule/Tuner.h"

#include "compiler/Dialect/HACC/HACC.h"
#include "compiler/Transforms/Schedule/Launch.h"

#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;

namespace foothill::schedule {

/// A candidate that the formula puts this far behind the best is not worth a simulation.
static constexpr double hopelessRatio = 1.5;
/// What the simulations for one choice may run together. It bounds the time to compile.
static constexpr int64_t instructionAllowance = 300'000;
static constexpr size_t mostSimulations = 4;

std::string describeSizes(ArrayRef<IndexMath::Index> sizes) {
  auto text = [](IndexMath::Index size) {
    std::optional<int64_t> number = getConstantIntValue(size);
    return number ? std::to_string(*number) : "?";
  };
  return sizes.empty() ? "1" : llvm::join(llvm::map_to_vector(sizes, text), "x");
}

std::string describeLocation(Location loc) {
  auto place = loc->findInstanceOf<FileLineColLoc>();
  return place ? llvm::formatv("{0}:{1}: ", place.getFilename().getValue(), place.getLine())
               : std::string();
}

std::string Tuner::nextName() { return entryName + "_" + std::to_string(kernelCount++); }

void Tuner::explain(const Twine &line) const {
  if (options.explain)
    *options.explain << line << "\n";
}

/// Builds a candidate in a module of its own, whose entry takes all that it needs from the host.
FailureOr<std::optional<uint64_t>> Tuner::probe(const Candidate &candidate, Location loc,
                                                bool simulate) {
  if (!options.price)
    return std::optional<uint64_t>();
  llvm::SaveAndRestore keepNames(kernelCount);
  OwningOpRef<ModuleOp> module = ModuleOp::create(loc);
  IndexMath b(loc, loc.getContext());
  b.setInsertionPointToStart(module->getBody());
  auto host = b.create<func::FuncOp>(entryName, b.getFunctionType({}, {}));
  hacc::setKind(host, hacc::HACCFuncType::HOST);
  hacc::setEntry(host);
  b.setInsertionPointToStart(host.addEntryBlock());
  candidate.build(b);
  b.create<func::ReturnOp>();
  captureArguments(host);
  ScopedDiagnosticHandler quiet(loc.getContext(), [](Diagnostic &) { return success(); });
  return options.price(*module, simulate);
}

const Candidate *Tuner::choose(MutableArrayRef<Candidate> candidates, Location loc) {
  llvm::stable_sort(candidates,
                    [](const Candidate &a, const Candidate &b) { return a.estimate < b.estimate; });
  size_t contenders = 0;
  int64_t instructions = 0;
  for (const Candidate &candidate : candidates.take_front(mostSimulations)) {
    instructions += candidate.instructions;
    if (candidate.estimate > hopelessRatio * candidates.front().estimate ||
        instructions > instructionAllowance)
      break;
    ++contenders;
  }

  const Candidate *best = nullptr;
  std::optional<uint64_t> fewest;
  SmallVector<std::string> outcomes;
  for (auto [index, candidate] : llvm::enumerate(candidates)) {
    bool simulate = contenders > 1 && index < contenders;
    std::string outcome = llvm::formatv("{0:F0} cycles by formula", candidate.estimate);
    if (simulate || !best) {
      FailureOr<std::optional<uint64_t>> cycles = probe(candidate, loc, simulate);
      if (failed(cycles))
        outcome = "does not fit";
      else if (*cycles)
        outcome = std::to_string(**cycles) + " simulated cycles";
      if (succeeded(cycles) && (!best || (*cycles && fewest && **cycles < *fewest))) {
        best = &candidate;
        fewest = *cycles;
      }
    }
    outcomes.push_back(std::move(outcome));
  }
  for (auto [candidate, outcome] : llvm::zip(candidates, outcomes))
    explain(Twine(&candidate == best ? "  * " : "    ") + candidate.description + ": " + outcome);
  return best;
}

} // namespace foothill::schedule
