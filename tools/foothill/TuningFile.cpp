#include "tools/foothill/TuningFile.h"

#include "compiler/Transforms/VF/Options.h"
#include "models/Json.h"
#include "models/Suggest.h"
#include "simulator/report/Text.h"

namespace foothill::cli {
namespace {

constexpr unsigned tuningFormat = 1;
constexpr unsigned mostBuffers = 4;

unsigned readUnroll(const JsonField &field) {
  if (!field.isText())
    return field.count(1U, VfOptions::mostUnroll);
  field.require(field.text() == "auto", "\"auto\" or a number");
  return 0;
}

void readOptions(const JsonField &options, Tuning &tuning) {
  options.allowOnly({"buffers", "cv_pipelining", "vf_fusion", "vf_unroll"});
  if (options.has("buffers"))
    tuning.buffers = options["buffers"].count(1U, mostBuffers);
  if (options.has("cv_pipelining"))
    tuning.cvPipelining = options["cv_pipelining"].truth();
  if (options.has("vf_fusion"))
    tuning.vfFusion = options["vf_fusion"].truth();
  if (options.has("vf_unroll"))
    tuning.vfUnroll = readUnroll(options["vf_unroll"]);
}

} // namespace

Tuning parseTuning(std::string_view text, const std::string &file) {
  const nlohmann::json json = parseJson(text, file);
  const JsonField root(json, file);
  if (!json.contains("format"))
    throw InputError("this is not a file of `foothill tune`, as it has no 'format'", {file});
  if (uint64_t format = root["format"].count(); format != tuningFormat)
    throw InputError(
        concat("the tuning has format ", format, ", and this Foothill reads ", tuningFormat),
        {file});
  root.allowOnly({"format", "entry", "target", "options", "kernels", "notes"});
  Tuning tuning;
  if (root.has("entry"))
    tuning.entry = root["entry"].text();
  if (root.has("target"))
    tuning.target = root["target"].text();
  if (root.has("options"))
    readOptions(root["options"], tuning);
  for (const JsonField &kernel : root.list("kernels")) {
    kernel.allowOnly({"kernel", "schedule", "alternatives"});
    tuning.kernels.push_back({kernel["kernel"].text(), kernel["schedule"].text()});
  }
  return tuning;
}

std::string printTuning(const Tuning &tuning) {
  using Json = nlohmann::ordered_json;
  Json options{{"buffers", tuning.buffers}};
  if (tuning.cvPipelining)
    options["cv_pipelining"] = *tuning.cvPipelining;
  if (tuning.vfFusion)
    options["vf_fusion"] = *tuning.vfFusion;
  if (tuning.vfUnroll)
    options["vf_unroll"] = *tuning.vfUnroll == 0 ? Json("auto") : Json(*tuning.vfUnroll);
  Json kernels = Json::array();
  for (const KernelChoice &choice : tuning.kernels)
    kernels.push_back({{"kernel", choice.kernel},
                       {"schedule", choice.schedule},
                       {"alternatives", choice.alternatives}});
  Json json{{"format", tuningFormat},
            {"entry", tuning.entry},
            {"target", tuning.target},
            {"options", options},
            {"kernels", kernels}};
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

std::vector<std::string> departures(const Tuning &wanted, const Tuning &used) {
  std::vector<std::string> found;
  if (!wanted.entry.empty() && wanted.entry != used.entry)
    found.push_back(concat("it was tuned for @", wanted.entry, ", and this is @", used.entry));
  if (!wanted.target.empty() && !equalsIgnoringCase(wanted.target, used.target))
    found.push_back(concat("it was tuned for ", wanted.target, ", and this is ", used.target));
  for (size_t i = 0; i < wanted.kernels.size(); ++i) {
    const KernelChoice &choice = wanted.kernels[i];
    if (i >= used.kernels.size() || used.kernels[i].kernel != choice.kernel)
      found.push_back(
          concat("kernel ", i, " is no ", choice.kernel, ", so its schedule is not used"));
    else if (used.kernels[i].schedule != choice.schedule)
      found.push_back(concat("the ", choice.kernel, " cannot have '", choice.schedule,
                             "', and takes '", used.kernels[i].schedule, "'"));
  }
  return found;
}

} // namespace foothill::cli
