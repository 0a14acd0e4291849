#include "simulator/report/Diff.h"
#include "models/InputFile.h"
#include "simulator/report/Format.h"
#include "simulator/report/ReadJson.h"
#include "simulator/report/Terminal.h"
#include "tools/foothill/Commands.h"
#include "tools/foothill/OutputFiles.h"

#include <iostream>
#include <unistd.h>

namespace foothill::cli {
namespace {

constexpr uint64_t largestReport = 64 * mebibyte;
/// So that exactly the allowed slowdown passes, however the times were rounded.
constexpr double roundingPercent = 1e-9;

Report readReport(const std::string &path, bool needsTime) {
  const std::string name = inputName(path);
  Report report = readJson(readText(path, largestReport), name);
  if (needsTime && !report.timing)
    throw InputError("--max-slowdown needs a time, and this run had --no-timing", {name});
  return report;
}

} // namespace

ExitStatus diffCommand(const Options &options) {
  const Report before = readReport(options.file, options.maxSlowdown.has_value());
  const Report after = readReport(options.secondFile, options.maxSlowdown.has_value());
  OutputFiles files({});
  printDiff(files.open("-"), before, after, wantsColor(STDOUT_FILENO));
  files.commit();
  if (!options.maxSlowdown)
    return Fine;
  double slowdown = percentChange(before.timing->timeUs, after.timing->timeUs);
  if (slowdown <= *options.maxSlowdown + roundingPercent)
    return Fine;
  std::cerr << "error: the simulated time grew by " << formatted("%.4g%%", slowdown)
            << ", and --max-slowdown allows " << formatted("%g%%", *options.maxSlowdown) << '\n';
  return FoundError;
}

} // namespace foothill::cli
