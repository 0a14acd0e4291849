#pragma once

namespace foothill::cli {

/// From now on, an allocation that fails ends the program with a message and status 2, and with
/// every file as it was. An exception would not do, as MLIR is built without them.
void exitWhenOutOfMemory();

} // namespace foothill::cli
