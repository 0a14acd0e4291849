// libFuzzer targets for the readers that need no MLIR; --reader=NAME picks one. Any bytes must give
// a value or an InputError, and what has a writer must survive the trip through it.
#include "models/CostParameters.h"
#include "models/Target.h"
#include "models/fit/Measurements.h"
#include "models/vf/Listing.h"
#include "runtime/Npy.h"
#include "simulator/program/Assembly.h"
#include "simulator/program/ProgramFile.h"
#include "simulator/report/Diff.h"
#include "simulator/report/ReadJson.h"
#include "tools/foothill/TuningFile.h"

#include <algorithm>
#include <iostream>
#include <map>
#include <sstream>
#include <sys/mman.h>
#include <unistd.h>

using namespace foothill;

namespace {

/// For a reader that takes a path. Each call replaces the last one's contents.
std::string fileHolding(std::string_view bytes) {
  static const int file = memfd_create("input", 0);
  if (ftruncate(file, 0) != 0 || pwrite(file, bytes.data(), bytes.size(), 0) != std::ssize(bytes))
    std::abort();
  return "/proc/self/fd/" + std::to_string(file);
}

/// `rewrite` reads a file and writes it again. Its own output must pass through it unchanged.
void requireFixedPoint(std::string_view bytes, std::string (*rewrite)(std::string_view)) {
  const std::string once = rewrite(bytes);
  try {
    if (rewrite(once) == once)
      return;
    std::cerr << "what was written reads as something else\n";
  } catch (const InputError &error) {
    std::cerr << "what was written is refused: " << error.what() << '\n';
  }
  std::abort();
}

void fuzzProgram(std::string_view input) {
  requireFixedPoint(input, [](std::string_view bytes) {
    Program program = deserializeProgram(bytes, "input");
    std::ostringstream listing;
    printAssembly(listing, program);
    return serializeProgram(program);
  });
}

void fuzzNpy(std::string_view bytes) {
  for (size_t index = 0; index < enumCount<DType>; ++index) {
    const auto type = static_cast<DType>(index);
    std::stringstream in{std::string(bytes)}, out;
    std::optional<Tensor> read;
    try {
      read = readNpy(in, type, "input");
    } catch (const InputError &) {
      continue;
    }
    writeNpy(out, *read);
    Tensor again = readNpy(out, type, "output");
    if (again.shape != read->shape ||
        !std::equal(again.data(), again.data() + again.bytes(), read->data()))
      std::abort();
  }
}

void fuzzCsv(std::string_view bytes) { fit::readMeasurements({fileHolding(bytes)}, 48); }

void fuzzTarget(std::string_view input) {
  requireFixedPoint(input, [](std::string_view text) { return describeTarget(fileHolding(text)); });
}

void fuzzListing(std::string_view text) {
  static const Target chip = loadTarget("Ascend950PR_9589");
  vf::readListing(*chip.costs->vf, text, "input");
}

void fuzzReport(std::string_view text) {
  std::ostringstream out;
  Report report = readJson(text, "input");
  printDiff(out, Report(), report);
  printDiff(out, report, report);
}

void fuzzTuning(std::string_view input) {
  requireFixedPoint(input, [](std::string_view text) {
    return cli::printTuning(cli::parseTuning(text, "input"));
  });
}

void (*fuzzChosen)(std::string_view) = nullptr;

} // namespace

extern "C" int LLVMFuzzerInitialize(int *argc, char ***argv) {
  const std::map<std::string, void (*)(std::string_view)> readers{
      {"program", fuzzProgram}, {"npy", fuzzNpy},         {"csv", fuzzCsv},
      {"target", fuzzTarget},   {"listing", fuzzListing}, {"report", fuzzReport},
      {"tuning", fuzzTuning}};
  for (const auto &[name, fuzz] : readers)
    if (std::count(*argv, *argv + *argc, "--reader=" + name) > 0)
      fuzzChosen = fuzz;
  if (!fuzzChosen) {
    std::cerr << "error: name a reader, as in --reader=npy\n";
    std::exit(2);
  }
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const char *data, size_t size) {
  try {
    fuzzChosen({data, size});
  } catch (const InputError &) { // NOLINT(bugprone-empty-catch): a refusal is a right answer.
  }
  return 0;
}
