#pragma once

#include "models/Error.h"

#include <functional>
#include <optional>
#include <vector>

namespace foothill::fit {

/// A CSV file as a profiler or a spreadsheet saves it. Everything throws InputError, at its line.
class Table {
public:
  struct Row {
    unsigned line = 0;
    std::vector<std::string> cells; ///< In UTF-8, without the spaces around them.
  };
  using Column = std::optional<size_t>;

  /// The header is the first row of which `isHeader` accepts the keys; that also settles the
  /// delimiter. `wanted` describes it for the error.
  Table(const std::string &path,
        const std::function<bool(const std::vector<std::string> &keys)> &isHeader,
        const std::string &wanted);

  /// A column's name without case, spaces or punctuation: "Task Duration(us)" is "taskdurationus".
  static std::string keyOf(std::string_view name);

  /// The one column that has any of these keys, if there is one.
  Column find(const std::vector<std::string> &candidates) const;
  const std::string &keyAt(size_t column) const { return keys[column]; }

  /// Empty if the column is absent, or the cell says that it has no value.
  std::string text(const Row &row, Column column) const;
  std::optional<double> number(const Row &row, Column column) const;

  SourceLocation locate(const Row &row) const { return {path, row.line}; }
  [[noreturn]] void fail(const Row &row, size_t column, const std::string &problem) const;

  Row header;
  std::vector<Row> rows; ///< Those below the header that hold anything.

private:
  void takeRows(std::vector<Row> records);
  void findDecimalMark();

  std::string path;
  char delimiter = ',';
  char decimalMark = 0; ///< 0 if no number in the file shows it.
  std::vector<std::string> keys;
};

} // namespace foothill::fit
