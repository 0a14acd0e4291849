#include "simulator/report/Text.h"
#include "tools/foothill/Runner.h"

#include <iostream>

namespace foothill::cli {
namespace {

constexpr size_t mostRuns = 10'000;

struct Point {
  ArgumentSpecs specs;
  std::string label; ///< As in "0=7 2=64".
};

std::vector<Point> combinations(const Runner &runner, const ArgumentSpecs &specs) {
  std::vector<Point> points{{specs}};
  for (const std::string &text : runner.options.sweeps) {
    // In "0+1=7,64", two arguments take each value together.
    auto [names, list] = llvm::StringRef(text).split('=');
    std::vector<size_t> indices;
    for (llvm::StringRef name : llvm::split(names, '+'))
      indices.push_back(
          splitAssignment(runner.program, name.str() + text.substr(names.size())).first);

    std::vector<Point> extended;
    for (const Point &point : points) {
      for (llvm::StringRef value : llvm::split(list, ',')) {
        Point &next = extended.emplace_back(point);
        next.label += concat(next.label.empty() ? "" : " ", names.str(), "=", value.trim().str());
        for (size_t index : indices)
          next.specs[index] =
              sweptSpec(runner.program, index, next.specs[index], value.trim().str());
      }
      if (extended.size() > mostRuns)
        throw InputError("--sweep asks for more than " + counted(mostRuns, "run"));
    }
    points = std::move(extended);
  }
  return points;
}

std::string verdictOf(const Report &report) {
  llvm::SetVector<llvm::StringRef> faults;
  for (const Finding &finding : report.findings)
    if (finding.severity == Severity::Error)
      faults.insert(nameOf(finding.kind));
  if (report.verification && !report.verification->ok)
    faults.insert("wrong values");
  std::string verdict = faults.empty() ? "ok" : llvm::join(faults, ", ");
  return report.timing ? concat(verdict, ", ", counted(report.timing->cycles, "simulated cycle"))
                       : verdict;
}

bool isSameFault(const Finding &a, const Finding &b) {
  return a.kind == b.kind &&
         std::ranges::equal(a.notes, b.notes, {}, &Note::location, &Note::location);
}

/// Synchronisation is redundant only if it is so in every run that reaches it, and a run does not
/// say what it has not reached. So such a warning stays only if every run gives it.
void mergeFindings(std::vector<Finding> &merged, std::vector<Finding> findings,
                   const std::string &label, bool isFirst) {
  auto matching = [](std::vector<Finding> &among, const Finding &finding) {
    return llvm::find_if(among, std::bind_front(isSameFault, std::cref(finding)));
  };
  std::erase_if(merged, [&](const Finding &old) {
    return old.kind == FindingKind::RedundantSync && matching(findings, old) == findings.end();
  });
  for (Finding &finding : findings) {
    if (auto old = matching(merged, finding); old != merged.end()) {
      old->occurrences += finding.occurrences;
    } else if (isFirst || finding.kind != FindingKind::RedundantSync) {
      finding.message += " (first with " + label + ")";
      merged.push_back(std::move(finding));
    }
  }
}

bool isWorse(const Verification &a, const Verification &b) {
  return a.ok != b.ok ? b.ok : a.maxAbsError > b.maxAbsError;
}

} // namespace

Report sweep(Runner &runner, const ArgumentSpecs &specs, std::ostream &out) {
  std::vector<Point> points = combinations(runner, specs);
  Report last;
  std::vector<Finding> findings;
  std::optional<Verification> worst;
  for (const Point &point : points) {
    last = runner.run(point.specs).launched.report;
    for (const std::string &line : last.prints)
      out << line << '\n';
    out << "sweep " << point.label << ": " << verdictOf(last) << '\n' << std::flush;
    mergeFindings(findings, std::move(last.findings), point.label, &point == points.data());
    if (last.verification && (!worst || isWorse(*last.verification, *worst))) {
      worst = last.verification;
      worst->mismatch += worst->ok ? "" : " (with " + point.label + ")";
    }
  }
  last.findings = std::move(findings);
  last.verification = std::move(worst);
  return last;
}

} // namespace foothill::cli
