#include "simulator/report/Format.h"

#include <cstdio>

namespace foothill {

std::string formatted(const char *format, double value) {
  char text[64];
  std::snprintf(text, sizeof text, format, value);
  return text;
}

std::string formatTime(double microseconds) {
  return microseconds >= 10'000 ? formatted("%.2f ms", microseconds / 1000)
                                : formatted("%.2f us", microseconds);
}

std::string formatBytes(uint64_t bytes) {
  if (bytes < 1024)
    return concat(bytes, " B");
  double amount = bytes / 1024.0;
  const char *unit = "KMG";
  for (; amount >= 1024 && unit[1] != 0; ++unit)
    amount /= 1024;
  return formatted("%.1f ", amount) + *unit + "iB";
}

} // namespace foothill
