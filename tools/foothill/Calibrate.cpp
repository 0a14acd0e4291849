#include "models/Suggest.h"
#include "models/TargetSettings.h"
#include "models/fit/Calibration.h"
#include "models/fit/Parameters.h"
#include "simulator/report/Text.h"
#include "tools/foothill/Commands.h"
#include "tools/foothill/MeasuredKernel.h"
#include "tools/foothill/Microbenchmarks.h"
#include "tools/foothill/OutputFiles.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

#include <deque>
#include <iomanip>
#include <iostream>
#include <set>

namespace foothill::cli {
namespace {

namespace fs = std::filesystem;
using fit::Measurement;
using llvm::formatv;

/// A clock that is measured this near the target's is taken to be the same.
constexpr double clockTolerance = 0.01;
/// No chip differs from its model by this factor, and units differ by far more.
constexpr double leastWrongUnit = 100;

std::string digits(double value, int count) {
  return (std::ostringstream() << std::setprecision(count) << value).str();
}

std::string percent(double share) { return formatv("{0:f1}%", 100 * share); }

void list(const fit::Measurements &measurements, std::ostream &out) {
  for (const Measurement &m : measurements.kernels) {
    std::string given = m.arguments + (m.shapes.empty() ? "" : "[" + m.shapes + "]");
    out << m.kernel << (given.empty() ? "" : " ") << given << ": " << digits(m.timeUs, 10)
        << " us, " << counted(m.runs, "run") << (m.warm ? ", warm" : ", cold");
    if (m.blocks != 0)
      out << ", " << counted(m.blocks, "block");
    if (m.clockMHz != 0)
      out << ", " << std::lround(m.clockMHz) << " MHz";
    for (size_t pipe = 0; pipe < pipeCount; ++pipe)
      if (m.pipeUs[pipe] != 0)
        out << ", " << nameOf(static_cast<Pipe>(pipe)) << ' ' << digits(m.pipeUs[pipe], 4);
    out << '\n';
  }
}

/// The clock that the profiles show, or 0 if it is the target's.
unsigned clockOf(const std::vector<Measurement> &measurements, const Target &target) {
  std::vector<double> clocks;
  for (const Measurement &measurement : measurements)
    if (measurement.clockMHz > 0 && measurement.target.empty())
      clocks.push_back(measurement.clockMHz);
  double clock = fit::median(clocks);
  if (clock == 0 || std::abs(clock / target.clockMHz - 1) < clockTolerance)
    return 0;
  if (clock < 100 || clock > 100'000)
    throw InputError("the profiles show a clock of " + digits(clock, 4) +
                     " MHz, which no chip has; check their columns of cycles and times");
  return 10 * std::lround(clock / 10);
}

std::vector<fit::Range> rangesOf(const Target &target, const std::vector<std::string> &held) {
  std::vector<fit::Range> ranges;
  std::vector<std::string> keys;
  for (const fit::Parameter &parameter : fit::parameters()) {
    ranges.push_back(parameter.range(*target.costs));
    keys.emplace_back(parameter.key);
  }
  for (const std::string &name : held) {
    bool isKnown = false;
    for (auto [key, range] : llvm::zip(keys, ranges))
      if (key == name || key.starts_with(name + ".")) {
        range = {};
        isKnown = true;
      }
    if (isKnown)
      continue;
    for (const fit::Parameter &parameter : fit::parameters())
      keys.emplace_back(parameter.key.substr(0, parameter.key.find('.')));
    throw InputError("--hold: no cost has the key '" + name + "'" + didYouMean(name, keys));
  }
  return ranges;
}

class Calibrator {
public:
  Calibrator(const Options &options, std::vector<Measurement> measurements)
      : options(options), base(loadTarget(options.target)),
        ranges(rangesOf(base, options.calibration.held)) {
    std::set<std::string> missing;
    std::erase_if(measurements, [&](const Measurement &measurement) {
      if (findKernel(measurement, options.calibration.kernels))
        return false;
      if (!measurement.isFromProfiler)
        throw InputError("there is no file for the kernel '" + measurement.kernel + "'; " + hint,
                         measurement.location);
      missing.insert(measurement.kernel);
      return true;
    });
    if (measurements.empty())
      throw InputError("no measured op has a file, such as " + *missing.begin() + ".mlir; " + hint);
    if (!missing.empty())
      std::cerr << "note: left out " << counted(missing.size(), "op")
                << " with no file: " << llvm::join(missing, ", ") << '\n';
    clockMHz = clockOf(measurements, base);
    for (const Measurement &measurement : measurements)
      add(measurement);
  }

  std::vector<fs::path> inputs() const {
    std::vector<fs::path> paths{options.target};
    llvm::append_range(paths, options.calibration.measurements);
    for (const MeasuredKernel &kernel : kernels)
      paths.insert(paths.end(), {kernel.file, kernel.measurement.location.file});
    return paths;
  }

  void fit() {
    requireLikelyUnit();
    result = fit::calibrate(experiments, ranges);
  }

  void report(std::ostream &out) const {
    uint64_t simulations = 0;
    for (const MeasuredKernel &kernel : kernels)
      simulations += kernel.simulations;
    out << "Fitted " << base.name << " to " << counted(kernels.size(), "kernel") << " in "
        << counted(simulations, "simulation") << ".\n";
    if (clockMHz != 0)
      out << "The profiles show a clock of " << clockMHz << " MHz, not " << base.clockMHz << ".\n";
    out << formatv("\n{0,-30} {1,9} {2,9} {3,9}\n", "error in time", "mean", "median", "worst")
               .str();
    reportErrors(out, "before", &fit::Errors::before);
    reportErrors(out, "after", &fit::Errors::after);
    reportErrors(out, "after, cross-validated", &fit::Errors::crossValidated);
    reportParameters(out);
    for (auto [kernel, errors] : llvm::zip(kernels, result.errors))
      if (const Measurement &m = kernel.measurement; errors.isOutlier)
        out << m.location.str() << ": outlier: " << m.kernel << " took " << digits(m.timeUs, 4)
            << " us, and simulates as " << digits(m.timeUs * (1 + errors.after), 4) << '\n';
  }

  std::string targetFile() const {
    std::error_code ignored;
    std::string from = base.name;
    if (llvm::none_of(builtInTargetNames(), std::bind_front(equalsIgnoringCase, options.target)))
      from = fs::proximate(options.target, fs::absolute(options.output).parent_path(), ignored);
    Settings settings{{"base", {.value = from}}};
    if (clockMHz != 0)
      settings["clock_mhz"] = {.value = static_cast<double>(clockMHz), .comment = "measured"};
    for (auto [i, parameter] : llvm::enumerate(fit::parameters()))
      if (result.solution.isDetermined[i])
        settings[std::string(parameter.key)] = {.value = std::stod(fitted(i)),
                                                .comment = "calibrated, " + uncertainty(i)};
    return printSettings(settings);
  }

private:
  static constexpr char hint[] = "name the folder of the kernels with --kernels";

  void add(Measurement measurement) {
    measurement.warm = options.calibration.warm.value_or(measurement.warm);
    bool isOwn = measurement.target.empty();
    try {
      kernels.emplace_back(measurement, *findKernel(measurement, options.calibration.kernels),
                           isOwn ? options.target : measurement.target, isOwn ? clockMHz : 0);
      experiments.push_back(kernels.back().experiment());
    } catch (const InputError &error) {
      std::cerr << error.what() << '\n'
                << measurement.location.str() << ": note: for the measurement here\n";
      throw Diagnosed{};
    }
  }

  void requireLikelyUnit() const {
    std::vector<double> ratios;
    ratios.reserve(experiments.size());
    for (const fit::Experiment &experiment : experiments)
      ratios.push_back(experiment.measured[0] /
                       experiment.simulate(fit::Slowdowns(ranges.size()))[0]);
    const double ratio = fit::median(ratios), factor = std::max(ratio, 1 / ratio);
    if (factor > leastWrongUnit)
      throw InputError(concat("the measured times are about ", std::lround(factor), " times ",
                              ratio > 1 ? "longer" : "shorter",
                              " than the simulated ones; check the unit in the column's name"),
                       {kernels.front().measurement.location.file});
  }

  std::string fitted(size_t i) const {
    return digits(fit::parameters()[i].slowed(*base.costs, result.solution.slowdowns[i]), 4);
  }

  std::string uncertainty(size_t i) const {
    double slowdown = result.solution.slowdowns[i];
    bool isAtLimit = slowdown != 0 && (slowdown <= ranges[i].least || slowdown >= ranges[i].most);
    return isAtLimit ? "at its limit" : "+/-" + percent(result.solution.uncertainties[i]);
  }

  void reportErrors(std::ostream &out, const char *title, double fit::Errors::*field) const {
    std::vector<double> sizes;
    double sum = 0;
    for (const fit::Errors &errors : result.errors)
      sum += sizes.emplace_back(std::abs(errors.*field));
    out << formatv("{0,-30} {1,9} {2,9} {3,9}\n", title, percent(sum / sizes.size()),
                   percent(fit::median(sizes)), percent(std::ranges::max(sizes)))
               .str();
  }

  void reportParameters(std::ostream &out) const {
    const char *row = "{0,-30} {1,9} {2,9} {3,12}\n";
    if (llvm::is_contained(result.solution.isDetermined, true))
      out << '\n' << formatv(row, "parameter", "before", "after", "uncertainty").str();
    std::string undetermined, line;
    for (auto [i, parameter] : llvm::enumerate(fit::parameters())) {
      if (result.solution.isDetermined[i]) {
        out << formatv(row, parameter.key, digits(*base.costs.*parameter.field, 4), fitted(i),
                       uncertainty(i))
                   .str();
      } else if (!ranges[i].isEmpty()) {
        if (line.size() + parameter.key.size() > 78)
          undetermined += std::exchange(line, "") + "\n";
        line += concat("  ", parameter.key);
      }
    }
    if (!line.empty())
      out << "\nThe data does not determine these, which are left as they were:\n"
          << undetermined << line << '\n';
  }

  const Options &options;
  const Target base;
  const std::vector<fit::Range> ranges;
  unsigned clockMHz = 0;
  std::deque<MeasuredKernel> kernels;
  std::vector<fit::Experiment> experiments;
  fit::Calibration result;
};

} // namespace

ExitStatus calibrateCommand(const Options &options) {
  const CalibrationOptions &own = options.calibration;
  Target target = loadTarget(options.target.empty() ? defaultTargetName : options.target);
  if (!own.suite.empty()) {
    writeMicrobenchmarks(own.suite, target);
    return Fine;
  }
  fit::Measurements measurements = fit::readMeasurements(own.measurements, target.vectorCores);
  if (measurements.kernels.empty())
    throw InputError("no row has a kernel's time", {llvm::join(own.measurements, ", ")});
  for (const std::string &warning : measurements.warnings)
    std::cerr << warning << '\n';
  if (measurements.rowsWithoutTime != 0)
    std::cerr << "note: left out " << counted(measurements.rowsWithoutTime, "row")
              << " with no time\n";
  if (own.list) {
    list(measurements, std::cout);
    return Fine;
  }

  Calibrator calibrator(options, std::move(measurements.kernels));
  OutputFiles files(calibrator.inputs());
  std::ostream *file = options.output.empty() ? nullptr : &files.open(options.output);
  calibrator.fit();
  calibrator.report(files.usesStandardOutput() ? std::cerr : std::cout);
  if (file)
    *file << calibrator.targetFile();
  files.commit();
  return Fine;
}

} // namespace foothill::cli
