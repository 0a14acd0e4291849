#pragma once

namespace foothill::cli {

/// `foothill-opt` and `bishengir-opt`.
int optMain(int argc, char **argv);

} // namespace foothill::cli
