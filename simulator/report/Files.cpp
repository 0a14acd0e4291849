#include "simulator/report/Files.h"

#include <nlohmann/json.hpp>

#include <ostream>

namespace foothill {
namespace {

using Json = nlohmann::ordered_json;

void write(std::ostream &out, const Json &json) {
  // File names and printed text need not be valid UTF-8.
  out << json.dump(2, ' ', false, Json::error_handler_t::replace) << '\n';
}

Json toJson(const Finding &finding) {
  Json locations = Json::array();
  for (const Note &note : finding.notes)
    locations.push_back({{"file", note.location.file},
                         {"line", note.location.line},
                         {"column", note.location.column},
                         {"message", note.message}});
  return {{"kind", nameOf(finding.kind)}, {"severity", nameOf(finding.severity)},
          {"message", finding.message},   {"locations", locations},
          {"fix", finding.fix},           {"occurrences", finding.occurrences}};
}

void addTiming(Json &json, const Timing &timing) {
  json["cycles"] = timing.cycles;
  json["time_us"] = timing.timeUs;
  for (unsigned pipe = 0; pipe < pipeCount; ++pipe) {
    const PipeTotals &totals = timing.pipes[pipe];
    json["pipes"][std::string(nameOf(static_cast<Pipe>(pipe)))] = {
        {"busy_cycles", totals.busyCycles},
        {"instructions", totals.instructions},
        {"cores", totals.cores}};
  }
  json["gm"] = {{"read_bytes", timing.gmReadBytes}, {"written_bytes", timing.gmWrittenBytes}};
  json["bound"] = {{"time_us", timing.boundUs}, {"limit", timing.boundLimit}};
  json["launches"] = Json::array();
  for (const LaunchTiming &launch : timing.launches)
    json["launches"].push_back(
        {{"kernel", launch.kernel}, {"blocks", launch.blocks}, {"cycles", launch.cycles}});
}

std::string toUri(const std::string &path) {
  constexpr char digits[] = "0123456789ABCDEF";
  std::string uri = path.starts_with('/') ? "file://" : "";
  for (unsigned char c : path) {
    if (std::isalnum(c) || c == '/' || c == '.' || c == '-' || c == '_' || c == '~')
      uri += static_cast<char>(c);
    else
      uri += {'%', digits[c >> 4], digits[c & 15]};
  }
  return uri;
}

Json toSarif(const Note &note) {
  Json place = {{"artifactLocation", {{"uri", toUri(note.location.file)}}}};
  if (note.location.line != 0)
    place["region"]["startLine"] = note.location.line;
  if (note.location.line != 0 && note.location.column != 0)
    place["region"]["startColumn"] = note.location.column;
  Json location = {{"physicalLocation", place}};
  if (!note.message.empty())
    location["message"]["text"] = note.message;
  return location;
}

Json toSarif(const Finding &finding) {
  Json result = {{"ruleId", nameOf(finding.kind)},
                 {"ruleIndex", static_cast<unsigned>(finding.kind)},
                 {"level", nameOf(finding.severity)},
                 {"occurrenceCount", finding.occurrences}};
  result["message"]["text"] =
      finding.fix.empty() ? finding.message : finding.message + "\nFix: " + finding.fix;
  for (const Note &note : finding.notes) {
    if (note.location.file.empty())
      continue;
    Json location = toSarif(note);
    const char *list = result.contains("locations") ? "relatedLocations" : "locations";
    location["id"] = &note - finding.notes.data();
    result[list].push_back(location);
  }
  return result;
}

} // namespace

void writeJson(std::ostream &out, const Report &report) {
  Json json = {{"schema", 1},
               {"program", report.program},
               {"target", report.target},
               {"blocks", report.blocks},
               {"checked", report.checked}};
  if (report.timing)
    addTiming(json, *report.timing);
  json["findings"] = Json::array();
  for (const Finding &finding : report.findings)
    json["findings"].push_back(toJson(finding));
  json["prints"] = report.prints;
  json["remarks"] = report.remarks;
  if (const std::optional<Verification> &verify = report.verification)
    json["verify"] = {{"ok", verify->ok},
                      {"max_abs_error", verify->maxAbsError},
                      {"reference", verify->reference},
                      {"undefined_elements", verify->undefined},
                      {"mismatch", verify->mismatch}};
  write(out, json);
}

void writeSarif(std::ostream &out, std::span<const Finding> findings) {
  Json run;
  run["tool"]["driver"]["name"] = "foothill";
  for (std::string_view kind : enumNames(FindingKind{}))
    run["tool"]["driver"]["rules"].push_back(Json::object({{"id", kind}}));
  run["results"] = Json::array();
  for (const Finding &finding : findings)
    run["results"].push_back(toSarif(finding));
  write(out, {{"$schema", "https://json.schemastore.org/sarif-2.1.0.json"},
              {"version", "2.1.0"},
              {"runs", Json::array({run})}});
}

} // namespace foothill
