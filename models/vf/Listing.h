#pragma once

#include "models/Error.h"
#include "models/vf/VectorFunction.h"

namespace foothill::vf {

struct Case {
  std::string id;
  uint64_t launches = 1;
  Block function;
};

/// Reads a JSON listing of vector functions; docs/vf-machine.md has its form. Throws InputError.
std::vector<Case> readListing(const Parameters &parameters, std::string_view text,
                              const std::string &file);

} // namespace foothill::vf
