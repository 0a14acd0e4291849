// The bulk of a page's data, which page/spans.js reads back.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>

namespace foothill::profile {

/// Rows that each cover a span of time, in order and in whole cycles. A row is its gap from the
/// last, its length and its other columns, each in LEB128.
class Spans {
public:
  /// Cuts off what overlaps the last row, and adds nothing if no whole cycle is left.
  void add(double start, double end, std::initializer_list<uint64_t> columns);

  std::string bytes;
  size_t rows = 0;

private:
  uint64_t reached = 0;
};

/// Deflates, and then encodes in base64.
std::string pack(const std::string &bytes);

} // namespace foothill::profile
