// Small pieces of messages.
#pragma once

#include <concepts>
#include <cstdint>
#include <string>
#include <string_view>

#include "models/NamedEnum.h"

namespace foothill {

inline void append(std::string &text, std::string_view piece) { text += piece; }
void append(std::string &text, std::integral auto number) { text += std::to_string(number); }
void append(std::string &text, NamedEnum auto value) { text += nameOf(value); }

/// Joins strings, integers and the names of enumerators.
template <typename... Pieces>
std::string concat(const Pieces &...pieces) {
  std::string text;
  (append(text, pieces), ...);
  return text;
}

/// As in "1 block" and "1,024 blocks".
std::string counted(uint64_t count, std::string_view noun);

} // namespace foothill
