#include "models/Error.h"

namespace foothill {

std::string SourceLocation::str() const {
  std::string text = file;
  if (line != 0)
    text += ":" + std::to_string(line);
  if (line != 0 && column != 0)
    text += ":" + std::to_string(column);
  return text;
}

InputError::InputError(const std::string &message, const SourceLocation &where)
    : std::runtime_error((where.file.empty() ? "" : where.str() + ": ") + "error: " + message) {}

} // namespace foothill
