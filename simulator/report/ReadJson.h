#pragma once

#include "simulator/report/Report.h"

#include <string_view>

namespace foothill {

/// Reads back what `writeJson` wrote. Fields that it does not know are passed over, and so are
/// prints, remarks and the errors of a verification. Throws InputError, which names `file`.
Report readJson(std::string_view text, const std::string &file);

} // namespace foothill
