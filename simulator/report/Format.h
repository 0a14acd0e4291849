// Colours and figures for a terminal.
#pragma once

#include "simulator/report/Text.h"

namespace foothill {

/// Wraps text in ANSI styles, or leaves it alone.
struct Palette {
  bool color;

  std::string paint(const char *style, std::string_view text) const {
    return color ? concat("\033[", style, "m", text, "\033[0m") : std::string(text);
  }
  std::string bold(std::string_view text) const { return paint("1", text); }
  std::string faint(std::string_view text) const { return paint("2", text); }
  std::string error(std::string_view text) const { return paint("1;31", text); }
  std::string good(std::string_view text) const { return paint("1;32", text); }
  std::string warning(std::string_view text) const { return paint("1;35", text); }
  std::string note(std::string_view text) const { return paint("1;36", text); }
};

/// As `printf` does it.
std::string formatted(const char *format, double value);
std::string formatTime(double microseconds);
std::string formatBytes(uint64_t bytes);

} // namespace foothill
