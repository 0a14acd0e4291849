// A Program as the bytes of a file. Program.fbs is the schema.
#pragma once

#include "simulator/program/Program.h"

namespace foothill {

inline constexpr unsigned programFileVersion = 1;

/// Whether a file's bytes claim to be a Program.
bool isProgramFile(std::string_view bytes);

std::string serializeProgram(const Program &program);

/// Throws InputError, located in `file`, unless the bytes hold a Program that verifies.
Program deserializeProgram(std::string_view bytes, const std::string &file);

} // namespace foothill
