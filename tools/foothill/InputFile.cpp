#include "tools/foothill/InputFile.h"

#include "models/Error.h"
#include "simulator/report/Text.h"

#include <cstdio>
#include <cstring>
#include <filesystem>
#include <memory>

namespace foothill::cli {

std::string readInput(const std::string &path, uint64_t limit) {
  const SourceLocation where{path == "-" ? "<stdin>" : path};
  auto requireWithinLimit = [&](uint64_t bytes) {
    if (bytes > limit)
      throw InputError(concat("it is larger than the limit of ", limit >> 20, " MiB"), where);
  };
  std::error_code unknown;
  if (uint64_t size = std::filesystem::file_size(path, unknown); !unknown && path != "-")
    requireWithinLimit(size);

  std::unique_ptr<FILE, int (*)(FILE *)> opened(
      path == "-" ? nullptr : std::fopen(path.c_str(), "rb"), std::fclose);
  FILE *file = path == "-" ? stdin : opened.get();
  std::string text;
  while (file && !std::feof(file) && !std::ferror(file)) {
    char chunk[1 << 16];
    size_t count = std::fread(chunk, 1, sizeof chunk, file);
    requireWithinLimit(text.size() + count);
    text.append(chunk, count);
  }
  if (!file || std::ferror(file))
    throw InputError(concat("cannot read it: ", std::strerror(errno)), where);
  return text;
}

} // namespace foothill::cli
