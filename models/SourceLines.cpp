#include "models/SourceLines.h"

#include "models/Error.h"
#include "models/InputFile.h"

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <fstream>
#include <sstream>

namespace foothill {
namespace {

/// The length of a prefix such as "2026-01-31T12:00:00.123Z ", or 0.
size_t timestampLength(std::string_view line) {
  constexpr std::string_view form = "0000-00-00T00:00:00";
  auto fits = [](unsigned char wanted, unsigned char c) {
    return wanted == '0' ? std::isdigit(c) != 0 : c == wanted;
  };
  return std::ranges::equal(form, line.substr(0, form.size()), fits)
             ? std::min(line.find(' '), line.size() - 1) + 1
             : 0;
}

} // namespace

std::string plainLine(std::string_view line) {
  if (line.starts_with(byteOrderMark))
    line.remove_prefix(byteOrderMark.size());
  line.remove_prefix(timestampLength(line));
  std::string plain;
  for (size_t code; (code = line.find("\033[")) != line.npos;) {
    plain += line.substr(0, code);
    line.remove_prefix(std::min(line.find_first_not_of("0123456789;", code + 2), line.size() - 1) +
                       1);
  }
  return plain.append(line);
}

std::vector<std::string> readSourceLines(const std::string &path, size_t most) {
  constexpr uint64_t largestWideFile = 64 * mebibyte;
  std::vector<std::string> lines;
  auto readFrom = [&](std::istream &&stream) {
    for (std::string line; lines.size() < most && std::getline(stream, line);)
      lines.push_back(plainLine(line));
  };
  if (std::error_code ignored; !std::filesystem::is_regular_file(path, ignored))
    return {};
  std::ifstream file(path, std::ios::binary);
  if (file.peek() < 0xfe) {
    readFrom(std::move(file));
    return lines;
  }
  try {
    readFrom(std::istringstream(readInput(path, largestWideFile)));
  } catch (const InputError &) {
    return {};
  }
  return lines;
}

} // namespace foothill
