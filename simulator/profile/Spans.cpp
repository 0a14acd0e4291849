#include "simulator/profile/Spans.h"

#include <algorithm>
#include <cmath>
#include <new>
#include <vector>
#include <zlib.h>

namespace foothill::profile {

void Spans::add(double start, double end, std::initializer_list<uint64_t> columns) {
  uint64_t first = std::max<uint64_t>(std::llround(start), reached), last = std::llround(end);
  if (last <= first)
    return;
  auto put = [&](uint64_t value) {
    for (; value >= 0x80; value >>= 7)
      bytes += static_cast<char>(value | 0x80);
    bytes += static_cast<char>(value);
  };
  put(first - reached);
  put(last - first);
  std::ranges::for_each(columns, put);
  reached = last;
  ++rows;
}

std::string pack(const std::string &bytes) {
  constexpr int quickLevel = 3;
  uLongf size = compressBound(bytes.size());
  std::vector<Bytef> deflated(size + 2);
  if (compress2(deflated.data(), &size, reinterpret_cast<const Bytef *>(bytes.data()), bytes.size(),
                quickLevel) != Z_OK)
    throw std::bad_alloc();

  constexpr char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string text;
  for (size_t at = 0; at < size; at += 3) {
    uint32_t group = deflated[at] << 16 | deflated[at + 1] << 8 | deflated[at + 2];
    for (size_t digit = 0; digit < 4; ++digit)
      text += at + digit <= size ? digits[group >> (18 - 6 * digit) & 63] : '=';
  }
  return text;
}

} // namespace foothill::profile
