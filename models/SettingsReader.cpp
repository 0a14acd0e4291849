#include "models/SettingsReader.h"

#include "models/Suggest.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <sstream>

namespace foothill {

template <typename T>
const T *SettingsReader::find(const std::string &key, const char *kind, bool required) {
  knownKeys.push_back(key);
  auto found = settings.find(key);
  if (found == settings.end()) {
    if (required && missingKey.empty())
      missingKey = key;
    return nullptr;
  }
  used.insert(&found->second);
  const T *value = std::get_if<T>(&found->second.value);
  if (!value)
    fail(key, std::string("must be ") + kind);
  return value;
}

double SettingsReader::number(const std::string &key, double least, double most) {
  const auto *value = find<double>(key, "a number");
  if (value && (std::isnan(*value) || *value < least || *value > most)) {
    std::ostringstream problem;
    problem.precision(12);
    problem << "must be between " << least << " and " << most << ", and is " << *value;
    fail(key, problem.str());
  }
  return value ? *value : least;
}

uint64_t SettingsReader::integer(const std::string &key, uint64_t least, uint64_t most) {
  double value = number(key, least, most);
  if (value != std::floor(value))
    fail(key, "must be a whole number");
  return static_cast<uint64_t>(value);
}

uint64_t SettingsReader::powerOfTwo(const std::string &key, uint64_t most) {
  uint64_t value = integer(key, 1, most);
  if (!std::has_single_bit(value))
    fail(key, "must be a power of two");
  return value;
}

bool SettingsReader::boolean(const std::string &key) {
  const bool *value = find<bool>(key, "true or false");
  return value && *value;
}

std::string SettingsReader::text(const std::string &key) {
  const auto *value = find<std::string>(key, "a string");
  return value ? *value : "";
}

std::vector<std::string> SettingsReader::keysUnder(const std::string &prefix) const {
  std::vector<std::string> keys;
  for (auto at = settings.lower_bound(prefix);
       at != settings.end() && at->first.starts_with(prefix); ++at)
    keys.push_back(at->first.substr(prefix.size()));
  return keys;
}

std::vector<size_t> SettingsReader::choices(const std::string &key, const std::string_view *names,
                                            size_t count) {
  const auto *value = find<std::string>(key, "a string of names separated by spaces", false);
  std::vector<size_t> indices;
  std::string_view rest = value ? std::string_view(*value) : "";
  while (!rest.empty()) {
    std::string_view word = rest.substr(0, rest.find(' '));
    rest.remove_prefix(std::min(word.size() + 1, rest.size()));
    if (word.empty())
      continue;
    indices.push_back(std::find(names, names + count, word) - names);
    if (indices.back() == count)
      fail(key, "has the unknown name '" + std::string(word) + "'" +
                    didYouMean(word, {names, names + count}));
  }
  return indices;
}

void SettingsReader::finish() const {
  std::vector<std::string> keys = knownKeys;
  keys.insert(keys.end(), {"base", "format"});
  for (const auto &[key, setting] : settings)
    if (!used.contains(&setting))
      throw InputError("unknown key '" + key + "'" + didYouMean(key, keys), setting.location);
  if (!missingKey.empty())
    throw InputError("the key '" + missingKey + "' is missing; set it, or name a target to start " +
                         "from with base = \"...\"",
                     {settings.at("name").location.file});
}

void SettingsReader::fail(const std::string &key, const std::string &problem) const {
  throw InputError("'" + key + "' " + problem, settings.at(key).location);
}

} // namespace foothill
