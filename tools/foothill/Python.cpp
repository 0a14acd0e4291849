#include "tools/foothill/Python.h"

#include <cerrno>
#include <cstring>
#include <filesystem>
#include <iostream>
#include <unistd.h>
#include <vector>

namespace foothill::cli {

int becomePython(char **words) {
  std::error_code ignored;
  std::filesystem::path prefix =
      std::filesystem::read_symlink("/proc/self/exe", ignored).parent_path().parent_path();
  // In a checkout, the package is in the environment that `./dev python` makes.
  std::filesystem::path own = prefix.parent_path() / ".venv/bin/python";
  bool isCheckout = std::filesystem::exists(prefix / "python/native", ignored);
  std::string python = "python3";
  if (isCheckout && !std::getenv("VIRTUAL_ENV") && std::filesystem::exists(own, ignored))
    python = own;
  if (isCheckout) {
    const char *others = std::getenv("PYTHONPATH");
    std::string path = prefix.parent_path() / "python";
    setenv("PYTHONPATH", (others && *others ? path + ":" + others : path).c_str(), 1);
  }

  std::vector<const char *> command = {python.c_str(), "-m", "foothill"};
  for (; *words; ++words)
    command.push_back(*words);
  command.push_back(nullptr);
  execvp(command[0], const_cast<char **>(command.data()));
  std::cerr << "error: cannot run " << python << ": " << std::strerror(errno) << '\n';
  return 2;
}

} // namespace foothill::cli
