#pragma once

#include <cstddef>
#include <iterator>
#include <optional>
#include <string_view>

namespace foothill {

/// An enumeration whose values count from 0 and have names in files and messages. It declares
/// `enumNames(E)`, which returns one name for each value.
template <typename E>
concept NamedEnum = requires(E value) { enumNames(value)[0]; };

template <NamedEnum E>
inline constexpr size_t enumCount = std::size(enumNames(E{}));

template <NamedEnum E>
constexpr std::string_view nameOf(E value) {
  return enumNames(value)[static_cast<size_t>(value)];
}

template <NamedEnum E>
constexpr std::optional<E> parseEnum(std::string_view name) {
  for (size_t i = 0; i < enumCount<E>; ++i)
    if (enumNames(E{})[i] == name)
      return static_cast<E>(i);
  return std::nullopt;
}

} // namespace foothill

#define FOOTHILL_ENUM_NAMES(Enum, ...)                                                             \
  inline constexpr std::string_view namesOf##Enum[] = {__VA_ARGS__};                               \
  constexpr const auto &enumNames(Enum) { return namesOf##Enum; }
