#pragma once

#include <stdexcept>
#include <string>

namespace foothill {

/// A place in a user's file. Line 0 means the file as a whole; an empty name means no place.
struct SourceLocation {
  std::string file;
  unsigned line = 0;
  unsigned column = 0;

  /// As in "add.mlir:12:3".
  std::string str() const;
  auto operator<=>(const SourceLocation &) const = default;
};

/// Bad, unsupported or oversized input. The tools print `what()` and exit with status 2.
class InputError : public std::runtime_error {
public:
  explicit InputError(const std::string &message, const SourceLocation &where = {});
};

} // namespace foothill
