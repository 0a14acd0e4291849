#include "simulator/program/Modes.h"

#include <charconv>

namespace foothill {
namespace {

template <typename Visitor>
void forEachField(Visitor visit) {
  visit("function", &Modes::function);
  visit("rounding", &Modes::rounding);
  visit("from", &Modes::from);
  visit("to", &Modes::to);
  visit("scope", &Modes::scope);
  visit("axis", &Modes::axis);
  visit("wrap", &Modes::wrap);
  visit("reverse", &Modes::reverse);
  visit("atomic", &Modes::atomic);
  visit("relu", &Modes::relu);
  visit("transpose_a", &Modes::transposeA);
  visit("transpose_b", &Modes::transposeB);
  visit("hf32", &Modes::hf32);
  visit("unit_flag", &Modes::unitFlag);
  visit("bypass_l2", &Modes::bypassL2);
  visit("keeps_unit_flag", &Modes::keepsUnitFlag);
  visit("sub_block", &Modes::subBlock);
  visit("dual", &Modes::dual);
  visit("simt", &Modes::simt);
}
static_assert(sizeof(Modes) == 19, "a new field needs a name above");

std::string spellValue(bool) { return ""; }
std::string spellValue(uint8_t number) { return "=" + std::to_string(number); }
std::string spellValue(NamedEnum auto value) { return "=" + std::string(nameOf(value)); }

bool parseValue(std::string_view text, bool &flag) { return flag = text.empty(); }

bool parseValue(std::string_view text, uint8_t &number) {
  auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc() && end == text.data() + text.size();
}

template <NamedEnum E>
bool parseValue(std::string_view text, E &value) {
  std::optional<E> parsed = parseEnum<E>(text);
  value = parsed.value_or(value);
  return parsed.has_value();
}

} // namespace

std::vector<std::string> spellModes(const Modes &modes) {
  std::vector<std::string> spellings;
  forEachField([&](const char *name, auto field) {
    if (modes.*field != Modes().*field)
      spellings.push_back(name + spellValue(modes.*field));
  });
  return spellings;
}

bool parseMode(std::string_view spelling, Modes &modes) {
  std::string_view key = spelling.substr(0, spelling.find('='));
  std::string_view value = spelling.substr(std::min(key.size() + 1, spelling.size()));
  bool parsed = false;
  forEachField([&](std::string_view name, auto field) {
    if (name == key)
      parsed = parseValue(value, modes.*field);
  });
  return parsed;
}

} // namespace foothill
