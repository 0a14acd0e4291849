#include "simulator/report/ReadJson.h"

#include "simulator/report/Text.h"

#include <algorithm>
#include <limits>
#include <nlohmann/json.hpp>

namespace foothill {
namespace {

using Json = nlohmann::json;

constexpr int deepestNesting = 100;

/// A value that knows its path, for messages.
class Field {
public:
  Field(const Json &value, std::string path, const std::string &file)
      : value(value), path(std::move(path)), file(file) {}

  bool has(const std::string &key) const {
    require(value.is_object(), "an object");
    return value.contains(key);
  }

  Field operator[](const std::string &key) const {
    std::string inner = path.empty() ? key : concat(path, ".", key);
    if (!has(key))
      throw InputError(concat("the report has no '", inner, "'"), {file});
    return {value[key], inner, file};
  }

  /// The items of a list that may be absent.
  std::vector<Field> list(const std::string &key) const {
    std::vector<Field> items;
    if (!has(key))
      return items;
    Field all = (*this)[key];
    all.require(all.value.is_array(), "a list");
    for (const Json &item : all.value)
      items.emplace_back(item, concat(all.path, "[", items.size(), "]"), file);
    return items;
  }

  double amount() const {
    require(value.is_number() && value.get<double>() >= 0, "a number that is not negative");
    return value.get<double>();
  }

  /// Some tools rewrite 1000 as 1000.0 or 1e3.
  template <typename T = uint64_t>
  T count() const {
    double number = amount();
    require(number == std::floor(number) && number < double(std::numeric_limits<T>::max()),
            "a whole number in range");
    return value.get<T>();
  }

  bool truth() const {
    require(value.is_boolean(), "true or false");
    return value.get<bool>();
  }

  std::string text() const {
    require(value.is_string(), "a string");
    return value.get<std::string>();
  }

  template <NamedEnum E>
  E word() const {
    std::optional<E> parsed = parseEnum<E>(text());
    require(parsed.has_value(), "one that this version of Foothill knows");
    return *parsed;
  }

private:
  void require(bool holds, std::string_view what) const {
    if (!holds)
      throw InputError(concat("'", path, "' is not ", what), {file});
  }

  const Json &value;
  std::string path;
  const std::string &file;
};

Json parse(std::string_view text, const std::string &file) {
  if (text.find('\0') != std::string_view::npos)
    throw InputError("this is not UTF-8 text; if a shell saved it as UTF-16, give --report the "
                     "file's name instead",
                     {file});
  auto limitDepth = [&](int depth, Json::parse_event_t, Json &) {
    if (depth > deepestNesting)
      throw InputError(concat("brackets are nested more than ", deepestNesting, " deep"), {file});
    return true;
  };
  try {
    return Json::parse(text, limitDepth, /*allow_exceptions=*/true, /*ignore_comments=*/true);
  } catch (const Json::parse_error &error) {
    std::string_view before = text.substr(0, std::max<size_t>(error.byte, 1) - 1);
    throw InputError(error.byte > text.size() ? "the JSON ends too early" : "this is not JSON",
                     {file, unsigned(std::ranges::count(before, '\n') + 1),
                      unsigned(before.size() - before.rfind('\n'))});
  } catch (const Json::out_of_range &) {
    throw InputError("a number in it is too large", {file});
  }
}

Timing readTiming(const Field &root) {
  Timing timing{.cycles = root["cycles"].count(), .timeUs = root["time_us"].amount()};
  for (unsigned pipe = 0; pipe < pipeCount; ++pipe) {
    const std::string name(nameOf(static_cast<Pipe>(pipe)));
    if (!root["pipes"].has(name))
      continue;
    Field totals = root["pipes"][name];
    timing.pipes[pipe] = {totals["busy_cycles"].count(), totals["instructions"].count(),
                          totals["cores"].count<unsigned>()};
  }
  timing.gmReadBytes = root["gm"]["read_bytes"].count();
  timing.gmWrittenBytes = root["gm"]["written_bytes"].count();
  timing.boundUs = root["bound"]["time_us"].amount();
  timing.boundLimit = root["bound"]["limit"].text();
  for (const Field &launch : root.list("launches"))
    timing.launches.push_back(
        {launch["kernel"].text(), launch["blocks"].count<unsigned>(), launch["cycles"].count()});
  return timing;
}

Finding readFinding(const Field &field) {
  Finding finding{field["kind"].word<FindingKind>(), field["severity"].word<Severity>(),
                  field["message"].text()};
  for (const Field &place : field.list("locations"))
    finding.notes.push_back(
        {{place["file"].text(), place["line"].count<unsigned>(), place["column"].count<unsigned>()},
         place["message"].text()});
  finding.fix = field["fix"].text();
  finding.occurrences = field["occurrences"].count();
  return finding;
}

} // namespace

Report readJson(std::string_view text, const std::string &file) {
  const Json json = parse(text, file);
  const Field root(json, "", file);
  if (!json.contains("schema"))
    throw InputError("this is not a report of `foothill run --report`", {file});
  if (uint64_t schema = root["schema"].count(); schema != 1)
    throw InputError(concat("the report has schema ", schema, ", and this Foothill reads 1"),
                     {file});
  Report report{root["program"].text(), root["target"].text(), root["blocks"].count<unsigned>(),
                root["checked"].truth()};
  for (const Field &finding : root.list("findings"))
    report.findings.push_back(readFinding(finding));
  if (root.has("cycles") || root.has("time_us"))
    report.timing = readTiming(root);
  if (root.has("verify")) {
    Field verify = root["verify"];
    report.verification = {.ok = verify["ok"].truth(), .reference = verify["reference"].text()};
  }
  return report;
}

} // namespace foothill
