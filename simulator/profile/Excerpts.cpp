#include "simulator/profile/Excerpts.h"

#include "models/SourceLines.h"

#include <algorithm>
#include <filesystem>

namespace foothill::profile {
namespace {

constexpr unsigned context = 3;
constexpr unsigned shortText = 600; ///< In lines.
constexpr size_t longestLine = 400;
constexpr uintmax_t largestFile = 256 << 20;

Excerpt pick(std::string_view text, const std::set<unsigned> &wanted, bool takeAll) {
  if (text.starts_with("\xEF\xBB\xBF"))
    text.remove_prefix(3);
  Excerpt excerpt;
  for (unsigned number = 1; !text.empty(); ++number) {
    std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    auto near = wanted.lower_bound(number > context ? number - context : 1);
    if (!takeAll && (near == wanted.end() || *near > number + context))
      continue;
    if (line.ends_with('\r'))
      line.remove_suffix(1);
    size_t length = std::min(line.size(), longestLine);
    while (length > 0 && length < line.size() && (line[length] & 0xC0) == 0x80)
      --length; // Back to the start of a character.
    excerpt[number] = std::string(line.substr(0, length)) + (length < line.size() ? "…" : "");
  }
  return excerpt;
}

} // namespace

Excerpt excerptOfText(std::string_view text, const std::set<unsigned> &wanted) {
  return pick(text, wanted, std::ranges::count(text, '\n') <= shortText);
}

Excerpt excerptOfFile(const std::string &path, const std::set<unsigned> &wanted) {
  std::error_code error;
  uintmax_t size = std::filesystem::file_size(path, error); // Fails unless it is a regular file.
  if (error || size > largestFile)
    return {};
  std::string text;
  for (const std::string &line : readSourceLines(path))
    text += line + '\n';
  return text.find('\0') == std::string::npos ? pick(text, wanted, false) : Excerpt();
}

} // namespace foothill::profile
