#pragma once

#include "models/Target.h"
#include "simulator/program/Program.h"

namespace foothill::execute {

/// Throws an InputError at the first instruction whose unit, path or type the target lacks.
void requireSupported(const Program &program, const Target &target);

SourceLocation locationOf(const Program &program, uint32_t origin);
SourceLocation locationOf(const Program &program, const Instruction &instruction);

} // namespace foothill::execute
