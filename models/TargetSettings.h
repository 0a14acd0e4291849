// The text side of a target: its files, laid over one another, as one table of dotted keys.
#pragma once

#include "models/Error.h"

#include <map>
#include <variant>
#include <vector>

namespace foothill {

struct Setting {
  /// Holds nothing for a kind of TOML value that no key takes.
  std::variant<std::monostate, bool, double, std::string> value;
  SourceLocation location;
  std::string comment; ///< The rest of its line, which gives the source of the figure.
};

using Settings = std::map<std::string, Setting, std::less<>>;

inline constexpr int targetFormat = 1;

/// The settings of a built-in target or a file, over those of its `base`. Throws InputError.
Settings readSettings(const std::string &nameOrPath);

std::string printSettings(const Settings &settings);

} // namespace foothill
