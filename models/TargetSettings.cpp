#include "models/TargetSettings.h"

#include "models/InputFile.h"
#include "models/Suggest.h"
#include "models/Target.h"

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <functional>
#include <iterator>
#include <sstream>
#include <toml++/toml.h>

namespace foothill {
namespace {

namespace fs = std::filesystem;

struct Family {
  std::string_view file;
  std::string_view text;
};

constexpr Family families[] = {
#include "models/Families.inc"
};

constexpr unsigned maxBaseDepth = 16;
constexpr size_t largestTarget = mebibyte;
constexpr unsigned maxKeyDepth = 8;
/// The parser makes a table for each dot of a key, and recurses through them.
constexpr int mostDotsInLine = 200;

/// One parsed file.
class Document {
public:
  Document(std::string_view file, std::string_view text) : file(file) {
    for (size_t start = 0; start <= text.size(); start += lines.back().size() + 1)
      lines.push_back(text.substr(start, text.find('\n', start) - start));
    for (unsigned index = 0; index < lines.size(); ++index)
      if (!lines[index].starts_with('#') && std::ranges::count(lines[index], '.') > mostDotsInLine)
        throw InputError("a line may not have more than " + std::to_string(mostDotsInLine) +
                             " dots",
                         {this->file, index + 1});
    try {
      root = toml::parse(text);
    } catch (const toml::parse_error &error) {
      throw InputError(std::string(error.description()), locate(error.source()));
    }
  }

  Setting setting(const toml::node &node) const {
    Setting result{.location = locate(node.source())};
    if (node.is_boolean())
      result.value = node.as_boolean()->get();
    else if (node.is_integer())
      result.value = static_cast<double>(node.as_integer()->get());
    else if (node.is_floating_point())
      result.value = node.as_floating_point()->get();
    else if (node.is_string())
      result.value = node.as_string()->get();
    if (result.location.line - 1 < lines.size()) {
      std::string_view line = lines[result.location.line - 1];
      if (size_t hash = line.rfind(" # "); hash != line.npos)
        result.comment = line.substr(hash + 3);
    }
    return result;
  }

  Settings flatten() const {
    Settings settings;
    flatten(root, "", 0, settings);
    return settings;
  }

  toml::table root;

private:
  SourceLocation locate(const toml::source_region &region) const {
    return {file, region.begin.line, region.begin.column};
  }

  void flatten(const toml::table &table, const std::string &prefix, unsigned depth,
               Settings &settings) const {
    for (const auto &[key, node] : table) {
      std::string path = prefix + std::string(key.str());
      if (node.is_table() && depth < maxKeyDepth)
        flatten(*node.as_table(), path + ".", depth + 1, settings);
      else
        settings[path] = setting(node);
    }
  }

  std::string file;
  std::vector<std::string_view> lines;
};

/// The names in the first cell of a row of `skus`.
std::vector<std::string> namesOf(const toml::node &row) {
  std::istringstream cell(row.as_array()->front().as_string()->get());
  return {std::istream_iterator<std::string>(cell), {}};
}

bool mentions(std::string_view text, std::string_view name) {
  for (size_t at = text.find("Ascend"); at != text.npos; at = text.find("Ascend", at + 1))
    if (equalsIgnoringCase(text.substr(at, name.size()), name))
      return true;
  return false;
}

/// A family's settings with the row of one SKU filled in.
std::optional<Settings> readBuiltIn(const std::string &name) {
  for (const Family &family : families) {
    if (!mentions(family.text, name))
      continue;
    Document document(family.file, family.text);
    const toml::array &columns = *document.root["sku_columns"].as_array();
    for (const toml::node &row : *document.root["skus"].as_array())
      for (const std::string &candidate : namesOf(row)) {
        if (!equalsIgnoringCase(candidate, name))
          continue;
        Settings settings = document.flatten();
        settings.erase("sku_columns");
        settings.erase("skus");
        for (size_t i = 0; i < columns.size(); ++i) {
          Setting cell = document.setting((*row.as_array())[i]);
          std::string source = document.setting(columns[i]).comment;
          cell.comment = cell.comment.empty() ? source : source + "; " + cell.comment;
          settings[columns[i].as_string()->get()] = cell;
        }
        settings["name"] = {.value = candidate, .location = {std::string(family.file)}};
        return settings;
      }
  }
  return std::nullopt;
}

/// A family, such as "910B", gets its first few members.
std::string suggestTarget(const std::string &name) {
  constexpr unsigned mostShown = 3;
  const std::vector<std::string> names = builtInTargetNames();
  std::string members;
  unsigned count = 0;
  for (const std::string &candidate : names)
    if ((mentions(candidate, name) || mentions(candidate, "Ascend" + name)) && ++count <= mostShown)
      members += (members.empty() ? "" : ", ") + candidate;
  const bool lacksPrefix =
      std::ranges::any_of(names, std::bind_front(equalsIgnoringCase, "Ascend" + name));
  std::string hint = count > 1 && !lacksPrefix ? "" : didYouMean(name, names);
  if (!hint.empty())
    return hint;
  return count == 0 ? "; `foothill targets` lists them"
                    : "; `foothill targets` lists those of that family, such as " + members;
}

Settings readFile(const fs::path &path, const SourceLocation &namedAt) {
  std::error_code ignored;
  if (!fs::exists(path, ignored))
    throw InputError("cannot read the target file '" + path.string() + "'", namedAt);
  std::string text = readText(path, largestTarget);
  Settings settings = Document(path.string(), text).flatten();
  settings.try_emplace("name", Setting{.value = path.stem().string(), .location = {path.string()}});
  return settings;
}

Settings read(const std::string &name, const SourceLocation &namedAt, unsigned depth) {
  if (depth > maxBaseDepth)
    throw InputError("the bases of this target form a cycle", namedAt);
  std::optional<Settings> own = readBuiltIn(name);
  if (!own) {
    fs::path path = fs::path(namedAt.file).parent_path() / name;
    std::error_code ignored;
    if (name.find_first_of("./") == name.npos && !fs::is_regular_file(path, ignored)) {
      throw InputError("unknown target '" + name + "'" + suggestTarget(name), namedAt);
    }
    own = readFile(path, namedAt);
  }
  if (auto format = own->extract("format")) {
    const double *version = std::get_if<double>(&format.mapped().value);
    if (!version)
      throw InputError("'format' must be a number", format.mapped().location);
    if (*version != targetFormat)
      throw InputError("this version of Foothill reads targets of format " +
                           std::to_string(targetFormat),
                       format.mapped().location);
  }
  if (auto base = own->extract("base")) {
    const std::string *baseName = std::get_if<std::string>(&base.mapped().value);
    if (!baseName)
      throw InputError("'base' must be a string that names a target", base.mapped().location);
    own->merge(read(*baseName, base.mapped().location, depth + 1));
  }
  return std::move(*own);
}

void printValue(std::ostream &out, const Setting &setting) {
  if (const auto *number = std::get_if<double>(&setting.value)) {
    char digits[400];
    out.write(digits,
              std::to_chars(digits, std::end(digits), *number, std::chars_format::fixed).ptr -
                  digits);
  } else if (const auto *truth = std::get_if<bool>(&setting.value)) {
    out << std::boolalpha << *truth;
  } else {
    toml::value<std::string> text(std::get<std::string>(setting.value));
    out << toml::toml_formatter(text, toml::format_flags::none);
  }
}

} // namespace

Settings readSettings(const std::string &nameOrPath) { return read(nameOrPath, {}, 0); }

std::string printSettings(const Settings &settings) {
  std::map<std::string, std::ostringstream> sections;
  sections[""] << "format = " << targetFormat << "\n";
  for (const auto &[key, setting] : settings) {
    size_t dot = key.rfind('.');
    std::ostream &out = sections[dot == key.npos ? "" : key.substr(0, dot)];
    out << key.substr(dot + 1) << " = ";
    printValue(out, setting);
    out << (setting.comment.empty() ? "" : " # ") << setting.comment << "\n";
  }
  std::string text;
  for (const auto &[name, body] : sections)
    text += (name.empty() ? "" : "\n[" + name + "]\n") + body.str();
  return text;
}

std::vector<std::string> builtInTargetNames() {
  std::vector<std::string> names;
  for (const Family &family : families) {
    Document document(family.file, family.text);
    for (const toml::node &row : *document.root["skus"].as_array())
      std::ranges::move(namesOf(row), std::back_inserter(names));
  }
  return names;
}

} // namespace foothill
