#include "models/InputFile.h"

#include "models/Error.h"

#include <cstdio>
#include <cstring>
#include <filesystem>
#include <iconv.h>
#include <memory>
#include <optional>

namespace foothill {
namespace {

std::optional<std::string> toUtf8(std::string bytes, const char *encoding) {
  iconv_t converter = iconv_open("UTF-8", encoding);
  if (converter == reinterpret_cast<iconv_t>(-1))
    return std::nullopt;
  std::string text(3 * bytes.size(), '\0');
  char *from = bytes.data(), *to = text.data();
  size_t left = bytes.size(), room = text.size();
  iconv(converter, &from, &left, &to, &room);
  iconv_close(converter);
  text.resize(text.size() - room);
  return left == 0 ? std::optional(text) : std::nullopt;
}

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

} // namespace

std::string readInput(const std::string &path, uint64_t limit) {
  std::string bytes = readBytes(path, limit);
  if (bytes.starts_with("\x1f\x8b"))
    throw InputError("this file is compressed: unpack it with gunzip", {inputName(path)});
  if (!bytes.starts_with("\xff\xfe") && !bytes.starts_with("\xfe\xff"))
    return bytes;
  std::optional<std::string> text = toUtf8(std::move(bytes), "UTF-16");
  if (!text)
    throw InputError("it starts as UTF-16, and does not go on so", {inputName(path)});
  return std::move(*text);
}

std::string readText(const std::string &path, uint64_t limit) {
  const std::string bytes = readInput(path, limit);
  if (bytes.starts_with("PK\x03\x04"))
    throw InputError("this is a workbook or an archive; save the sheet as CSV", {inputName(path)});
  for (const char *encoding : {"UTF-8", "GB18030", "CP1252"})
    if (std::optional<std::string> text = toUtf8(bytes, encoding))
      return text->substr(text->starts_with(byteOrderMark) ? byteOrderMark.size() : 0);
  throw InputError("this is not text in UTF-8, UTF-16 or GBK", {inputName(path)});
}

} // namespace foothill
