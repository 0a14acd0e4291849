#include "simulator/report/ReadJson.h"

#include "models/Json.h"
#include "simulator/report/Text.h"

namespace foothill {
namespace {

Timing readTiming(const JsonField &root) {
  Timing timing{.cycles = root["cycles"].count(), .timeUs = root["time_us"].amount()};
  for (unsigned pipe = 0; pipe < pipeCount; ++pipe) {
    const std::string name(nameOf(static_cast<Pipe>(pipe)));
    if (!root["pipes"].has(name))
      continue;
    JsonField totals = root["pipes"][name];
    timing.pipes[pipe] = {totals["busy_cycles"].count(), totals["instructions"].count(),
                          totals["cores"].count<unsigned>()};
  }
  timing.gmReadBytes = root["gm"]["read_bytes"].count();
  timing.gmWrittenBytes = root["gm"]["written_bytes"].count();
  timing.boundUs = root["bound"]["time_us"].amount();
  timing.boundLimit = root["bound"]["limit"].text();
  for (const JsonField &launch : root.list("launches"))
    timing.launches.push_back(
        {launch["kernel"].text(), launch["blocks"].count<unsigned>(), launch["cycles"].count()});
  return timing;
}

Finding readFinding(const JsonField &field) {
  Finding finding{field["kind"].word<FindingKind>(), field["severity"].word<Severity>(),
                  field["message"].text()};
  for (const JsonField &place : field.list("locations"))
    finding.notes.push_back(
        {{place["file"].text(), place["line"].count<unsigned>(), place["column"].count<unsigned>()},
         place["message"].text()});
  finding.fix = field["fix"].text();
  finding.occurrences = field["occurrences"].count();
  return finding;
}

} // namespace

Report readJson(std::string_view text, const std::string &file) {
  const nlohmann::json json = parseJson(text, file);
  const JsonField root(json, file);
  if (!json.contains("schema"))
    throw InputError("this is not a report of `foothill run --report`", {file});
  if (uint64_t schema = root["schema"].count(); schema != 1)
    throw InputError(concat("the report has schema ", schema, ", and this Foothill reads 1"),
                     {file});
  Report report{root["program"].text(), root["target"].text(), root["blocks"].count<unsigned>(),
                root["checked"].truth()};
  for (const JsonField &finding : root.list("findings"))
    report.findings.push_back(readFinding(finding));
  if (root.has("cycles") || root.has("time_us"))
    report.timing = readTiming(root);
  if (root.has("verify")) {
    JsonField verify = root["verify"];
    report.verification = {.ok = verify["ok"].truth(), .reference = verify["reference"].text()};
  }
  return report;
}

} // namespace foothill
