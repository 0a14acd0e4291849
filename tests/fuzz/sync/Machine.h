// Runs a generated program in order, with a new buffer for each allocation.
#pragma once

#include <cstdint>
#include <cstring>
#include <functional>
#include <memory>
#include <vector>

namespace foothill::fuzz {

/// A matrix of i32.
struct Window {
  std::shared_ptr<std::vector<int32_t>> data;
  int64_t offset = 0;
  int64_t rows = 0;
  int64_t columns = 0;
  int64_t pitch = 0;

  static Window allocate(int64_t rows, int64_t columns) {
    return {std::make_shared<std::vector<int32_t>>(rows * columns), 0, rows, columns, columns};
  }

  int32_t &at(int64_t row, int64_t column) const { return data->at(offset + row * pitch + column); }

  /// Of a row that is read as i8.
  int8_t byteAt(int64_t row, int64_t index) const {
    return static_cast<int8_t>(at(row, index / 4) >> index % 4 * 8);
  }

  void fill(const std::function<int64_t(int64_t, int64_t)> &element) const {
    for (int64_t row = 0; row < rows; ++row)
      for (int64_t column = 0; column < columns; ++column)
        at(row, column) = static_cast<int32_t>(element(row, column));
  }
};

/// What one SSA value holds.
struct Cell {
  int64_t number = 0;
  Window window;
};

/// By the number in each value's name.
using Machine = std::vector<Cell>;
using Action = std::function<void(Machine &)>;
using Actions = std::vector<Action>;

inline void perform(const Actions &actions, Machine &machine) {
  for (const Action &action : actions)
    action(machine);
}

} // namespace foothill::fuzz
