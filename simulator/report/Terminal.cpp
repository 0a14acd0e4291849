#include "simulator/report/Terminal.h"

#include "models/SourceLines.h"
#include "simulator/report/Format.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <ostream>
#include <unistd.h>

namespace foothill {
namespace {

std::optional<std::string> readLine(const SourceLocation &where) {
  std::vector<std::string> lines = readSourceLines(where.file, where.line);
  if (where.line == 0 || lines.size() < where.line)
    return std::nullopt;
  std::string line = std::move(lines.back());
  // One space for each control character keeps the caret under its column.
  std::ranges::replace_if(line, [](unsigned char c) { return c < ' '; }, ' ');
  return line;
}

/// Quotes a line with a caret under its column. The types make HIVM lines long, so it shows a
/// window of them.
void printSource(std::ostream &out, const SourceLocation &where, Palette palette) {
  constexpr size_t width = 110;
  std::optional<std::string> line = readLine(where);
  if (!line)
    return;
  size_t caret = where.column != 0 ? where.column - 1 : line->find_first_not_of(' ');
  caret = std::min(caret, line->size());
  if (caret > width / 2) {
    size_t dropped = caret - width / 4;
    line->replace(0, dropped, "...");
    caret -= dropped - 3;
  }
  if (line->size() > width)
    line->replace(width - 3, std::string::npos, "...");
  std::string number = formatted("%5.0f", where.line);
  out << palette.faint(number + " | ") << *line << '\n'
      << palette.faint(std::string(number.size(), ' ') + " | ") << std::string(caret, ' ')
      << palette.good("^") << '\n';
}

std::string prefix(const SourceLocation &where, Palette palette) {
  return where.file.empty() ? "" : palette.bold(where.str() + ": ");
}

std::string verdict(const Report &report, Palette palette) {
  size_t errors = std::ranges::count(report.findings, Severity::Error, &Finding::severity);
  size_t warnings = report.findings.size() - errors;
  std::string text = errors != 0      ? palette.error(counted(errors, "error"))
                     : report.checked ? palette.good("no errors")
                                      : "not checked";
  if (warnings != 0)
    text += ", " + palette.warning(counted(warnings, "warning"));
  return text;
}

void printRow(std::ostream &out, std::string_view label, const std::string &text) {
  constexpr size_t labelWidth = 8;
  out << "  " << label << std::string(labelWidth - label.size(), ' ') << text << '\n';
}

void printPipes(std::ostream &out, const Timing &timing, Palette palette) {
  constexpr int barWidth = 30;
  for (unsigned pipe = 0; pipe < pipeCount; ++pipe) {
    const PipeTotals &totals = timing.pipes[pipe];
    if (totals.instructions == 0 || totals.cores == 0 || timing.cycles == 0)
      continue;
    double share = std::min(1.0, double(totals.busyCycles) / totals.cores / timing.cycles);
    int filled = static_cast<int>(std::lround(share * barWidth));
    std::string busy;
    std::string idle;
    for (int cell = 0; cell < barWidth; ++cell)
      cell < filled ? busy += "█" : idle += "·";
    printRow(out, nameOf(static_cast<Pipe>(pipe)),
             concat(palette.note(busy), palette.faint(idle),
                    formatted(" %3.0f%% busy", 100 * share), "  ",
                    counted(totals.instructions, "instruction"), " on ",
                    counted(totals.cores, "core")));
  }
}

void printTiming(std::ostream &out, const Timing &timing, Palette palette) {
  std::string time = concat(palette.bold(formatTime(timing.timeUs)), " simulated, ",
                            counted(timing.cycles, "cycle"));
  if (timing.launches.size() > 1)
    time += concat(" in ", timing.launches.size(), " launches");
  printRow(out, "time", time);
  printPipes(out, timing, palette);
  printRow(out, "GM",
           concat(formatBytes(timing.gmReadBytes), " read, ", formatBytes(timing.gmWrittenBytes),
                  " written"));
  if (timing.boundUs > 0 && timing.timeUs > 0)
    printRow(out, "bound",
             concat(palette.bold(timing.boundLimit), " needs at least ", formatTime(timing.boundUs),
                    formatted(", %.0f%% of the time", 100 * timing.boundUs / timing.timeUs)));
}

} // namespace

bool wantsColor(int descriptor) {
  const char *refusal = std::getenv("NO_COLOR");
  const char *terminal = std::getenv("TERM");
  return isatty(descriptor) != 0 && (!refusal || *refusal == 0) &&
         (!terminal || std::string_view(terminal) != "dumb");
}

void printFinding(std::ostream &out, const Finding &finding, bool color) {
  Palette palette{color};
  SourceLocation place = finding.notes.empty() ? SourceLocation{} : finding.notes[0].location;
  out << prefix(place, palette)
      << (finding.severity == Severity::Error ? palette.error("error: ")
                                              : palette.warning("warning: "))
      << palette.bold(finding.message) << " [" << nameOf(finding.kind) << "]\n";
  for (const Note &note : finding.notes) {
    if (&note != finding.notes.data()) {
      out << prefix(note.location, palette) << palette.note("note: ") << note.message << '\n';
      printSource(out, note.location, palette);
      continue;
    }
    printSource(out, note.location, palette);
    if (!note.message.empty())
      out << palette.note("note: ") << note.message << '\n';
  }
  if (finding.occurrences > 1)
    out << palette.note("note: ") << "seen " << counted(finding.occurrences, "time")
        << "; this is the first\n";
  if (!finding.fix.empty())
    out << palette.good("fix: ") << finding.fix << '\n';
}

void printSummary(std::ostream &out, const Report &report, bool color) {
  Palette palette{color};
  out << palette.bold(report.program) << " on " << report.target << ", "
      << counted(report.blocks, "block") << '\n';
  printRow(out, "check", verdict(report, palette));
  for (const std::string &remark : report.remarks)
    printRow(out, "", palette.faint(remark));
  if (const std::optional<Verification> &verify = report.verification)
    printRow(out, "verify",
             concat(verify->ok ? palette.good("matches") : palette.error("differs from"), " the ",
                    verify->reference, " reference",
                    formatted(", largest error %.3g", verify->maxAbsError),
                    verify->undefined ? concat("; ", counted(verify->undefined, "element"),
                                               " left undefined by the input")
                                      : "",
                    verify->mismatch.empty() ? "" : "; ", verify->mismatch));
  if (report.timing)
    printTiming(out, *report.timing, palette);
}

} // namespace foothill
