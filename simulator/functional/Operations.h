// The instructions that do more than pair up elements. models/Opcodes.def says what each means.
#pragma once

#include "simulator/program/Issued.h"

namespace foothill::functional {

void reduce(const Issued &issued);
void scan(const Issued &issued);
void sort(const Issued &issued);
void gather(const Issued &issued);
void arange(const Issued &issued);
void mmad(const Issued &issued);

} // namespace foothill::functional
