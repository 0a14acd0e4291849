#pragma once

#include "models/Capabilities.h"
#include "models/TargetSettings.h"

#include <unordered_set>

namespace foothill {

/// Typed access to Settings. A bad value throws an InputError at its place. A missing key reads as
/// its least value until `finish`, so that a misspelt key is reported as such.
class SettingsReader {
public:
  explicit SettingsReader(const Settings &settings) : settings(settings) {}

  double number(const std::string &key, double least, double most);
  uint64_t integer(const std::string &key, uint64_t least, uint64_t most);
  uint64_t powerOfTwo(const std::string &key, uint64_t most);
  bool boolean(const std::string &key);
  std::string text(const std::string &key);

  /// The rest of each key that starts with `prefix`.
  std::vector<std::string> keysUnder(const std::string &prefix) const;

  /// The values that a string names, separated by spaces. The key may be absent.
  template <NamedEnum E>
  EnumSet<E> set(const std::string &key) {
    EnumSet<E> result;
    for (size_t index : choices(key, std::begin(enumNames(E{})), enumCount<E>))
      result.insert(static_cast<E>(index));
    return result;
  }

  /// The one value that a string names, if it is present and not empty.
  template <NamedEnum E>
  std::optional<E> choice(const std::string &key) {
    std::vector<size_t> found = choices(key, std::begin(enumNames(E{})), enumCount<E>);
    if (found.size() > 1)
      fail(key, "must name one value");
    return found.empty() ? std::nullopt : std::optional(static_cast<E>(found[0]));
  }

  /// Reports a key that nothing asked for, or else one that was missing.
  void finish() const;
  [[noreturn]] void fail(const std::string &key, const std::string &problem) const;

private:
  template <typename T>
  const T *find(const std::string &key, const char *kind, bool required = true);
  std::vector<size_t> choices(const std::string &key, const std::string_view *names, size_t count);

  const Settings &settings;
  std::vector<std::string> knownKeys;
  std::unordered_set<const Setting *> used;
  std::string missingKey;
};

} // namespace foothill
