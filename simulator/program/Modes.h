// The fields of Modes by name, for files and listings. A name never changes.
#pragma once

#include "simulator/program/Program.h"

namespace foothill {

/// The settings that differ from their defaults, as in "function=add" and "atomic".
std::vector<std::string> spellModes(const Modes &modes);

/// Applies one such setting. False if it is unknown.
bool parseMode(std::string_view spelling, Modes &modes);

} // namespace foothill
