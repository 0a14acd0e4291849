#include "simulator/checker/ByteFlags.h"

#include "simulator/functional/GlobalMemory.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace foothill::checker {
namespace {

constexpr uint64_t allOnes = ~uint64_t{0};

uint64_t maskFrom(int64_t position) { return allOnes << (position & 63); }
uint64_t maskThrough(int64_t position) { return allOnes >> (63 - (position & 63)); }

} // namespace

ByteFlags::ByteFlags(uint64_t bytes)
    : storage(allocateZeroed((bytes / pageBytes + 1) * sizeof(uint32_t))),
      pages(reinterpret_cast<uint32_t *>(storage.get())), pool(firstMixed) {
  pool[1].fill(allOnes);
}

int64_t ByteFlags::find(Range bytes, bool value) const {
  const uint64_t flip = value ? 0 : allOnes;
  for (uint64_t at = bytes.begin; static_cast<int64_t>(at) < bytes.end;) {
    const uint32_t page = pages[at / pageBytes];
    const uint64_t end = std::min<uint64_t>(bytes.end, (at / pageBytes + 1) * pageBytes);
    if (page != static_cast<uint32_t>(!value)) {
      const uint64_t *first = &pool[page][at % pageBytes / 64], *word = first;
      const uint64_t *last = &pool[page][(end - 1) % pageBytes / 64];
      uint64_t found = (*word ^ flip) & maskFrom(at);
      while (found == 0 && word != last)
        found = *++word ^ flip;
      if (found != 0)
        return std::min<int64_t>(bytes.end,
                                 (at / 64 + (word - first)) * 64 + std::countr_zero(found));
    }
    at = end;
  }
  return bytes.end;
}

void ByteFlags::set(Range bytes, bool value) {
  for (uint64_t at = bytes.begin; static_cast<int64_t>(at) < bytes.end;) {
    const auto start = static_cast<int64_t>(at / pageBytes * pageBytes);
    if (uint32_t &page = pages[at / pageBytes]; page != static_cast<uint32_t>(value))
      setInPage(page, {static_cast<int64_t>(at) - start, std::min(bytes.end - start, pageBytes)},
                value);
    at = start + pageBytes;
  }
}

void ByteFlags::setInPage(uint32_t &page, Range bytes, bool value) {
  if (bytes != Range{0, pageBytes}) {
    if (page < firstMixed) {
      if (spare.empty()) {
        spare.push_back(pool.size());
        pool.emplace_back();
      }
      pool[spare.back()] = pool[page];
      page = spare.back();
      spare.pop_back();
    }
    Page &words = pool[page];
    const Page &uniform = pool[value];
    auto blend = [&](uint64_t &word, uint64_t mask) { word ^= (word ^ uniform[0]) & mask; };
    const int64_t first = bytes.begin / 64, last = (bytes.end - 1) / 64;
    if (first == last) {
      blend(words[first], maskFrom(bytes.begin) & maskThrough(bytes.end - 1));
    } else {
      blend(words[first], maskFrom(bytes.begin));
      std::fill(&words[first + 1], &words[last], uint64_t{uniform[0]});
      blend(words[last], maskThrough(bytes.end - 1));
    }
    if (words.back() != uniform.back() || words != uniform)
      return;
  }
  if (const uint32_t old = std::exchange(page, value); old >= firstMixed)
    spare.push_back(old);
}

} // namespace foothill::checker
