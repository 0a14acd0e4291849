#include "models/Json.h"

#include "models/Suggest.h"

#include <algorithm>
#include <cmath>

namespace foothill {
namespace {

using Json = nlohmann::json;

constexpr int deepestJson = 100;

SourceLocation locateOffset(std::string_view text, size_t offset, const std::string &file) {
  std::string_view before = text.substr(0, offset);
  return {file, unsigned(std::ranges::count(before, '\n') + 1),
          unsigned(before.size() - before.rfind('\n'))};
}

/// The parser's own callback could do this, but takes quadratic time on a list of objects.
void requireShallow(std::string_view text, const std::string &file) {
  int depth = 0;
  bool quoted = false;
  for (size_t at = 0; at < text.size(); ++at) {
    char c = text[at];
    if (c == '"' || c == '\n')
      quoted = c == '"' && !quoted;
    else if (quoted)
      at += c == '\\';
    else if (c == ']' || c == '}')
      --depth;
    else if ((c == '[' || c == '{') && ++depth > deepestJson)
      throw InputError("brackets are nested more than " + std::to_string(deepestJson) + " deep",
                       locateOffset(text, at, file));
  }
}

/// The library's message, without its place and the bytes that it quotes.
std::string causeOf(std::string_view message) {
  size_t start = message.find(" - ");
  message.remove_prefix(start == message.npos ? message.find(": ") + 2 : start + 3);
  return std::string(message.substr(0, message.find("; last read")));
}

} // namespace

Json parseJson(std::string_view text, const std::string &file) {
  if (size_t zero = text.find('\0'); zero != text.npos)
    throw InputError("this is not UTF-8 text", locateOffset(text, zero, file));
  requireShallow(text, file);
  try {
    return Json::parse(text, nullptr, /*allow_exceptions=*/true, /*ignore_comments=*/true);
  } catch (const Json::parse_error &error) {
    throw InputError(error.byte > text.size() ? "the JSON ends too early"
                                              : "this is not JSON: " + causeOf(error.what()),
                     locateOffset(text, std::max<size_t>(error.byte, 1) - 1, file));
  } catch (const Json::out_of_range &) {
    throw InputError("a number in it is too large", {file});
  }
}

bool JsonField::has(const std::string &key) const {
  require(value.is_object(), "an object");
  return value.contains(key);
}

JsonField JsonField::operator[](const std::string &key) const {
  if (!has(key))
    throw InputError("the file has no '" + pathTo(key) + "'", {file});
  return {value[key], file, pathTo(key)};
}

std::vector<JsonField> JsonField::list(const std::string &key) const {
  std::vector<JsonField> items;
  if (!has(key))
    return items;
  JsonField all = (*this)[key];
  all.require(all.value.is_array(), "a list");
  for (const Json &item : all.value)
    items.emplace_back(item, file, all.path + "[" + std::to_string(items.size()) + "]");
  return items;
}

void JsonField::allowOnly(const std::vector<std::string> &keys) const {
  require(value.is_object(), "an object");
  for (const auto &item : value.items())
    if (std::ranges::count(keys, item.key()) == 0)
      throw InputError("unknown key '" + pathTo(item.key()) + "'" + didYouMean(item.key(), keys),
                       {file});
}

std::string JsonField::text() const {
  require(value.is_string(), "a string");
  return value.get<std::string>();
}

bool JsonField::truth() const {
  require(value.is_boolean(), "true or false");
  return value.get<bool>();
}

double JsonField::amount() const {
  require(value.is_number() && value.get<double>() >= 0, "a number that is not negative");
  return value.get<double>();
}

/// Some tools rewrite 1000 as 1000.0 or 1e3.
uint64_t JsonField::wholeNumber(uint64_t least, uint64_t most) const {
  double number = value.is_number() ? value.get<double>() : -1;
  bool isWhole = number >= 0 && number < 0x1p64 && number == std::floor(number);
  uint64_t whole = isWhole ? value.get<uint64_t>() : 0;
  if (!isWhole || whole < least || whole > most)
    require(false, "a whole number from " + std::to_string(least) + " to " + std::to_string(most));
  return whole;
}

void JsonField::require(bool holds, const std::string &what) const {
  if (!holds)
    throw InputError((path.empty() ? "the file" : "'" + path + "'") + " is not " + what, {file});
}

} // namespace foothill
