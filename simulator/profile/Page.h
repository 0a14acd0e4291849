#pragma once

#include "simulator/profile/Recording.h"

#include <iosfwd>

namespace foothill::profile {

/// What the compiler knows of a run. Any of it may be empty.
struct Background {
  std::string file; ///< The name under which locations refer to `text`.
  std::string_view text;
  std::string_view decisions; ///< What `--explain` prints.
};

/// Writes one web page that needs no network and no other file. docs/profile.md describes it.
void writePage(std::ostream &out, const Recording &recording, const Report &report,
               const Background &background = {});

} // namespace foothill::profile
