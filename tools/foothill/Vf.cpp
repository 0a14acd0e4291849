#include "models/CostParameters.h"
#include "models/InputFile.h"
#include "models/vf/Listing.h"
#include "tools/foothill/Commands.h"
#include "tools/foothill/OutputFiles.h"

#include <iostream>
#include <nlohmann/json.hpp>

namespace foothill::cli {
constexpr uint64_t largestListing = 64 * mebibyte;

ExitStatus vfCommand(const Options &options) {
  Target target = loadTarget(options.target.empty() ? defaultVfTargetName : options.target);
  if (!target.registerBased)
    throw InputError(target.name + " has no vector registers; try --target " + defaultVfTargetName);
  const vf::Parameters &parameters = *target.costs->vf;

  OutputFiles files({options.file, options.target});
  std::ostream *report = options.report.empty() ? nullptr : &files.open(options.report);
  std::ostream &terminal = files.usesStandardOutput() ? std::cerr : std::cout;
  auto results = nlohmann::ordered_json::array();
  for (const vf::Case &each : vf::readListing(parameters, readText(options.file, largestListing),
                                              inputName(options.file))) {
    try {
      uint64_t cycles = vf::countCycles(parameters, each.function, {each.launches});
      terminal << each.id << ": " << cycles << " simulated cycles\n";
      results.push_back({{"id", each.id}, {"cycles", cycles}});
    } catch (const std::length_error &error) {
      throw InputError("in the case '" + each.id + "', " + error.what(), {options.file});
    }
  }
  if (report)
    *report << nlohmann::ordered_json{{"cases", results}}.dump(2) << '\n';
  files.commit();
  return Fine;
}

} // namespace foothill::cli
