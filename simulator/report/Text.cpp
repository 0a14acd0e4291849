#include "simulator/report/Text.h"

namespace foothill {

std::string counted(uint64_t count, std::string_view noun) {
  std::string digits = std::to_string(count);
  for (size_t end = digits.size(); end > 3; end -= 3)
    digits.insert(end - 3, ",");
  return concat(digits, " ", noun, count == 1 ? "" : "s");
}

} // namespace foothill
