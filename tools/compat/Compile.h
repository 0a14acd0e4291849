#pragma once

namespace foothill::cli {

/// `bishengir-compile`.
int vendorCompileMain(int argc, char **argv);

} // namespace foothill::cli
