#include "models/InputFile.h"

#include "models/Error.h"

#include <cstdio>
#include <cstring>
#include <filesystem>
#include <memory>

namespace foothill {

std::string readBytes(const std::string &path, uint64_t limit) {
  const SourceLocation where{inputName(path)};
  auto requireWithinLimit = [&](uint64_t bytes) {
    if (bytes > limit)
      throw InputError(
          "it is larger than the limit of " + std::to_string(limit / mebibyte) + " MiB", where);
  };
  std::string text;
  std::error_code unknown;
  if (uint64_t size = std::filesystem::file_size(path, unknown); !unknown && path != "-") {
    requireWithinLimit(size);
    text.reserve(size);
  }

  std::unique_ptr<FILE, int (*)(FILE *)> opened(
      path == "-" ? nullptr : std::fopen(path.c_str(), "rb"), std::fclose);
  FILE *file = path == "-" ? stdin : opened.get();
  while (file && !std::feof(file) && !std::ferror(file)) {
    char chunk[1 << 16];
    size_t count = std::fread(chunk, 1, sizeof chunk, file);
    requireWithinLimit(text.size() + count);
    text.append(chunk, count);
  }
  if (!file || std::ferror(file))
    throw InputError(std::string("cannot read it: ") + std::strerror(errno), where);
  return text;
}

std::string readInput(const std::string &path, uint64_t limit) {
  std::string bytes = readBytes(path, limit);
  if (bytes.starts_with("\xff\xfe") || bytes.starts_with("\xfe\xff"))
    throw InputError("it is saved as UTF-16, as by PowerShell's `>`: save it as UTF-8",
                     {inputName(path)});
  if (bytes.starts_with("\x1f\x8b"))
    throw InputError("this file is compressed: unpack it with gunzip", {inputName(path)});
  return bytes;
}

} // namespace foothill
