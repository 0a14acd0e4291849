#pragma once

namespace foothill {

/// In the text of a Print, stands for its next input. Inputs that have no such place follow the
/// text.
constexpr char printedValue = '\x1a';

} // namespace foothill
