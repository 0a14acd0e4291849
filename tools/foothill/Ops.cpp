#include "compiler/Conversion/TorchToHFusion/Passes.h"
#include "tools/foothill/Commands.h"

#include <iostream>

namespace foothill::cli {

ExitStatus opsCommand() {
  for (const std::string &name : loweredTorchOps())
    std::cout << name << '\n';
  return Fine;
}

} // namespace foothill::cli
