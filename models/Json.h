// Reads JSON with messages that name the place. Everything throws InputError.
#pragma once

#include "models/Error.h"
#include "models/NamedEnum.h"

#include <limits>
#include <nlohmann/json.hpp>

namespace foothill {

/// Takes a byte order mark and comments too.
nlohmann::json parseJson(std::string_view text, const std::string &file);

/// A value that knows its path. It refers to the document and to the file's name.
class JsonField {
public:
  JsonField(const nlohmann::json &value, const std::string &file, std::string path = "")
      : value(value), file(file), path(std::move(path)) {}

  bool has(const std::string &key) const;
  JsonField operator[](const std::string &key) const;
  /// The items of a list that may be absent.
  std::vector<JsonField> list(const std::string &key) const;
  /// Refuses any other key, and suggests the nearest.
  void allowOnly(const std::vector<std::string> &keys) const;

  bool isText() const { return value.is_string(); }
  std::string text() const;
  bool truth() const;
  double amount() const;

  template <typename T = uint64_t>
  T count(T least = 0, T most = std::numeric_limits<T>::max()) const {
    return static_cast<T>(wholeNumber(least, most));
  }

  template <NamedEnum E>
  E word() const {
    std::optional<E> parsed = parseEnum<E>(text());
    require(parsed.has_value(), "one that this version of Foothill knows");
    return *parsed;
  }

  /// Says otherwise that the value is not `what`.
  void require(bool holds, const std::string &what) const;

private:
  uint64_t wholeNumber(uint64_t least, uint64_t most) const;
  std::string pathTo(const std::string &key) const { return path.empty() ? key : path + "." + key; }

  const nlohmann::json &value;
  const std::string &file;
  std::string path;
};

} // namespace foothill
