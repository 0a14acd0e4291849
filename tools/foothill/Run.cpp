#include "runtime/Npy.h"
#include "simulator/report/Files.h"
#include "simulator/report/Terminal.h"
#include "simulator/report/Text.h"
#include "tools/foothill/Commands.h"
#include "tools/foothill/OutputFiles.h"
#include "tools/foothill/Profiles.h"

#include "llvm/ADT/StringExtras.h"

#include <iostream>
#include <set>
#include <unistd.h>

namespace foothill::cli {
namespace {

ArgumentSpecs parseArguments(const Program &program, const std::vector<std::string> &assignments) {
  ArgumentSpecs specs;
  for (const std::string &text : assignments)
    if (auto [spec, isNew] = specs.insert(splitAssignment(program, text)); !isNew)
      throw InputError(concat("argument ", spec->first, " is given twice"));
  return specs;
}

void writeArrays(OutputFiles &files, const std::filesystem::path &folder, const Outcome &outcome) {
  for (auto [index, result] : llvm::enumerate(outcome.launched.results))
    writeNpy(files.open(folder / concat("result", index, ".npy")), result);
  for (auto [index, argument] : llvm::enumerate(outcome.arguments))
    if (outcome.launched.written[index])
      writeNpy(files.open(folder / concat("arg", index, ".npy")), argument);
}

/// Writes the repaired kernel, runs it as the first was run, and says how that went.
void writeFix(Runner &runner, const ArgumentSpecs &specs, bool hadErrors, std::ostream &file,
              std::ostream &out) {
  auto [text, repairs] =
      runner.source.repair([&](const Program &variant) { return runner.check(variant, specs); });
  file << text;
  Runner again(runner.options, text);
  std::ostringstream unused;
  Report report = runner.options.sweeps.empty() ? again.run(specs).launched.report
                                                : sweep(again, specs, unused);
  std::set<std::string_view> kinds;
  for (const Finding &finding : report.findings)
    if (finding.severity == Severity::Error)
      kinds.insert(nameOf(finding.kind));
  out << "fix: added " << counted(repairs.added, "op");
  if (repairs.added != 0 && !hadErrors && report.checked)
    out << " for paths that this run did not take";
  if (repairs.removed != 0)
    out << ", removed " << repairs.removed << " of misused flags";
  if (!kinds.empty())
    out << "; it still has errors (" << llvm::join(kinds, ", ")
        << "), which need a change by hand\n";
  else
    out << (report.checked ? "; it now runs without errors\n" : "\n");
}

} // namespace

ExitStatus runCommand(const Options &options) {
  Runner runner(options);
  ArgumentSpecs specs = parseArguments(runner.program, options.arguments);

  // Opened first, so that a wrong path does not cost a whole run.
  OutputFiles files({options.file, options.target, options.tuning});
  if (!options.outFolder.empty())
    files.makeFolder(options.outFolder);
  auto open = [&](const std::string &path) { return path.empty() ? nullptr : &files.open(path); };
  std::ostream *json = open(options.report);
  std::ostream *sarif = open(options.sarif);
  Profiles profiles(runner, files);
  std::ostream *fix = open(options.fix);
  std::ostream &out = files.usesStandardOutput() ? std::cerr : std::cout;

  Report report;
  if (options.sweeps.empty()) {
    Outcome outcome = runner.run(specs, profiles.observers());
    if (!options.outFolder.empty())
      writeArrays(files, options.outFolder, outcome);
    report = std::move(outcome.launched.report);
    for (const std::string &line : report.prints)
      out << line << '\n';
  } else {
    report = sweep(runner, specs, out);
  }

  out.flush();
  for (const Finding &finding : report.findings)
    printFinding(std::cerr, finding, wantsColor(STDERR_FILENO));
  if (options.verify && !report.verification)
    std::cerr << "note: the values were not verified, because of the errors above\n";
  printSummary(out, report, wantsColor(&out == &std::cout ? STDOUT_FILENO : STDERR_FILENO));
  if (json)
    writeJson(*json, report);
  if (sarif)
    writeSarif(*sarif, report.findings);
  profiles.write(report);
  if (fix)
    writeFix(runner, specs, report.hasErrors(), *fix, out);
  files.commit();
  return hasFailed(report) ? FoundError : Fine;
}

} // namespace foothill::cli
