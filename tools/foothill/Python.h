#pragma once

namespace foothill::cli {

/// Replaces this process with `python3 -m foothill WORDS...`. Returns a status only if it cannot.
int becomePython(char **words);

} // namespace foothill::cli
