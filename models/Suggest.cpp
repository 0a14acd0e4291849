#include "models/Suggest.h"

#include <algorithm>
#include <cctype>
#include <numeric>
#include <utility>

namespace foothill {
namespace {

bool sameLetter(unsigned char a, unsigned char b) { return std::tolower(a) == std::tolower(b); }

size_t editDistance(std::string_view a, std::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (char letter : a) {
    size_t diagonal = row[0]++;
    for (size_t j = 1; j <= b.size(); ++j) {
      size_t best =
          std::min({row[j] + 1, row[j - 1] + 1, diagonal + !sameLetter(letter, b[j - 1])});
      diagonal = std::exchange(row[j], best);
    }
  }
  return row.back();
}

} // namespace

bool equalsIgnoringCase(std::string_view a, std::string_view b) {
  return std::ranges::equal(a, b, sameLetter);
}

std::string didYouMean(std::string_view word, const std::vector<std::string> &candidates) {
  const std::string *nearest = nullptr;
  size_t least = word.size() / 3 + 2;
  for (size_t i = 0; i < candidates.size(); ++i) {
    std::string_view candidate = candidates[i];
    // A word that lacks only a prefix, as "910B1" does, is as near as one wrong letter.
    bool isTail = word.size() > 3 && word.size() < candidate.size() &&
                  equalsIgnoringCase(word, candidate.substr(candidate.size() - word.size()));
    size_t distance = isTail ? 1 : editDistance(word, candidate);
    if (distance < least) {
      least = distance;
      nearest = &candidates[i];
    }
  }
  return nearest ? "; did you mean '" + *nearest + "'?" : "";
}

} // namespace foothill
