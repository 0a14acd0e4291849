#include "simulator/report/Diff.h"

#include "simulator/report/Format.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <ostream>

namespace foothill {
namespace {

/// A report is somebody's file, and must not steer the terminal.
std::string printable(std::string text) {
  std::ranges::replace_if(text, [](unsigned char c) { return c < ' '; }, ' ');
  return text;
}

std::string plain(double count) {
  std::string text = counted(static_cast<uint64_t>(count), "");
  return text.substr(0, text.find(' '));
}

std::string bytes(double count) { return formatBytes(static_cast<uint64_t>(count)); }

class Table {
public:
  explicit Table(Palette palette) : palette(palette) {}

  void add(const std::string &label, const std::string &before, const std::string &after,
           const std::string &change = "") {
    rows.push_back({printable(label), printable(before), printable(after), change});
  }

  void addIfChanged(const std::string &label, const std::string &before, const std::string &after) {
    if (before != after)
      add(label, before, after);
  }

  void addIfChanged(const std::string &label, double before, double after,
                    std::string (*format)(double) = plain) {
    // Sums of the same costs in another order differ in their last bits.
    if (std::abs(after - before) > 1e-12 * std::abs(before))
      add(label, format(before), format(after), describe(percentChange(before, after)));
  }

  std::string describe(double percent) const {
    if (percent == 0 || std::isinf(percent))
      return percent == 0 ? "same" : "new";
    return formatted(std::abs(percent) < 0.05 ? "%+.2g%%" : "%+.1f%%", percent);
  }

  void print(std::ostream &out) const {
    std::array<size_t, 3> widths{};
    for (const auto &row : rows)
      for (size_t column = 0; column < widths.size(); ++column)
        widths[column] = std::max(widths[column], row[column].size());
    for (const auto &row : rows) {
      auto gap = [&](size_t column) {
        return std::string(widths[column] - row[column].size(), ' ');
      };
      out << "  " << row[0] << gap(0) << "  " << gap(1) << row[1] << "  " << gap(2) << row[2]
          << (row[3].empty() ? "" : "  ") << row[3] << '\n';
    }
  }

  const Palette palette;

private:
  std::vector<std::array<std::string, 4>> rows;
};

void addTime(Table &table, const Timing &before, const Timing &after) {
  double percent = percentChange(before.timeUs, after.timeUs);
  std::string change = table.describe(percent);
  if (percent != 0)
    change = percent > 0 ? table.palette.error(change + " slower")
                         : table.palette.good(change + " faster");
  table.add("simulated time", formatTime(before.timeUs), formatTime(after.timeUs), change);
  table.addIfChanged("cycles", before.cycles, after.cycles);
  table.addIfChanged("bound", before.boundUs, after.boundUs, formatTime);
  table.addIfChanged("bound by", before.boundLimit, after.boundLimit);
}

void addWork(Table &table, const Timing &before, const Timing &after) {
  table.addIfChanged("GM read", before.gmReadBytes, after.gmReadBytes, bytes);
  table.addIfChanged("GM written", before.gmWrittenBytes, after.gmWrittenBytes, bytes);
  for (unsigned index = 0; index < pipeCount; ++index) {
    const auto pipe = static_cast<Pipe>(index);
    const PipeTotals &old = before.pipes[index], &now = after.pipes[index];
    table.addIfChanged(concat(pipe, " busy cycles"), old.busyCycles, now.busyCycles);
    table.addIfChanged(concat(pipe, " instructions"), old.instructions, now.instructions);
  }
}

void addKernels(Table &table, const Timing &before, const Timing &after) {
  table.addIfChanged("launches", before.launches.size(), after.launches.size());
  if (before.launches.size() <= 1 && after.launches.size() <= 1)
    return;
  std::map<std::string, std::pair<uint64_t, uint64_t>> cycles;
  for (const LaunchTiming &launch : before.launches)
    cycles[launch.kernel].first += launch.cycles;
  for (const LaunchTiming &launch : after.launches)
    cycles[launch.kernel].second += launch.cycles;
  for (const auto &[kernel, pair] : cycles)
    table.addIfChanged("cycles in " + kernel, pair.first, pair.second);
}

std::string verdictOf(const Report &report) {
  return !report.verification ? "not run" : report.verification->ok ? "matches" : "differs";
}

/// Findings are matched by their words, since an edit moves their lines.
void printOnlyIn(std::ostream &out, const std::string &label, const Report &report,
                 const Report &other) {
  std::map<std::pair<FindingKind, std::string_view>, size_t> unmatched;
  for (const Finding &finding : other.findings)
    ++unmatched[{finding.kind, finding.message}];
  for (const Finding &finding : report.findings) {
    if (size_t &left = unmatched[{finding.kind, finding.message}]; left != 0) {
      --left;
      continue;
    }
    bool hasPlace = !finding.notes.empty() && !finding.notes[0].location.file.empty();
    out << label
        << printable(concat(hasPlace ? finding.notes[0].location.str() + ": " : "",
                            finding.severity, ": ", finding.message, " [", finding.kind, "]"))
        << '\n';
  }
}

} // namespace

double percentChange(double before, double after) {
  return before == after ? 0 : 100 * (after - before) / before;
}

void printDiff(std::ostream &out, const Report &before, const Report &after, bool color) {
  Table table(Palette{color});
  table.add("", "before", "after");
  table.addIfChanged("program", before.program, after.program);
  table.addIfChanged("target", before.target, after.target);
  if (before.timing && after.timing) {
    addTime(table, *before.timing, *after.timing);
    addWork(table, *before.timing, *after.timing);
    addKernels(table, *before.timing, *after.timing);
  } else {
    table.add("simulated time", before.timing ? formatTime(before.timing->timeUs) : "not timed",
              after.timing ? formatTime(after.timing->timeUs) : "not timed");
  }
  table.addIfChanged("blocks", before.blocks, after.blocks);
  table.addIfChanged("checked", before.checked ? "yes" : "no", after.checked ? "yes" : "no");
  table.addIfChanged("verify", verdictOf(before), verdictOf(after));
  table.print(out);
  // A run that was not checked says nothing of what the other found.
  printOnlyIn(out, before.checked ? table.palette.error("new: ") : "found: ", after, before);
  if (after.checked)
    printOnlyIn(out, table.palette.good("gone: "), before, after);
}

} // namespace foothill
