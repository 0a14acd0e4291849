#include "models/fit/Table.h"

#include "models/InputFile.h"

#include <algorithm>
#include <charconv>
#include <cmath>

namespace foothill::fit {
namespace {

using Row = Table::Row;

constexpr uint64_t largestTable = 256 * mebibyte;
constexpr size_t mostRowsAboveHeader = 100;

std::string replaced(std::string text, std::initializer_list<std::string_view> pieces,
                     std::string_view by) {
  for (std::string_view piece : pieces)
    for (size_t at = text.find(piece); at != text.npos; at = text.find(piece, at + by.size()))
      text.replace(at, piece.size(), by);
  return text;
}

std::string trimmed(const std::string &cell) {
  std::string text = replaced(cell, {"\u00a0", "\u202f", "\u3000", "\ufeff", {"\0", 1}}, " ");
  text.erase(text.find_last_not_of(" \t\x1a") + 1);
  return text.erase(0, text.find_first_not_of(" \t"));
}

struct Records {
  std::vector<Row> rows;
  bool endsInQuotes = false;
};

Records split(std::string_view text, char delimiter, size_t mostRows = SIZE_MAX) {
  Records records{{{1}}};
  std::string cell;
  unsigned line = 1;
  bool &quoted = records.endsInQuotes;
  for (size_t at = 0; at < text.size() && records.rows.size() <= mostRows; ++at) {
    char c = text[at], next = at + 1 < text.size() ? text[at + 1] : '\0';
    if (c == '\r' && (next == '\n' || text.substr(at).starts_with("\r\r\n")))
      continue;
    bool endsLine = c == '\n' || c == '\r';
    line += endsLine;
    if (c == '"' && quoted && next == '"') {
      cell += text[at++];
    } else if (c == '"' && (quoted || cell.find_first_not_of(" \t") == cell.npos)) {
      quoted = !quoted;
    } else if (quoted || (c != delimiter && !endsLine)) {
      cell += c;
    } else {
      records.rows.back().cells.push_back(trimmed(cell));
      cell.clear();
      if (endsLine)
        records.rows.push_back({line});
    }
  }
  records.rows.back().cells.push_back(trimmed(cell));
  return records;
}

std::vector<std::string> keysOf(const Row &row) {
  std::vector<std::string> keys;
  std::ranges::transform(row.cells, std::back_inserter(keys), Table::keyOf);
  return keys;
}

/// The decimal mark that a number must have. It is 0 for "12", and for "1,234", which reads both
/// ways.
char decimalMarkOf(std::string_view cell) {
  size_t first = cell.find_first_of(".,"), last = cell.find_last_of(".,");
  if (first == cell.npos || cell.find_first_not_of("0123456789.,' eE+-") != cell.npos)
    return 0;
  bool mayGroup = first >= 1 && first <= 3 && cell[0] != '0' && cell.size() == last + 4 &&
                  cell.find_first_of("eE' ") == cell.npos;
  if (first == last)
    return mayGroup ? 0 : cell[last];
  if (cell[first] != cell[last])
    return cell[last];
  return mayGroup ? ".,"[cell[last] == '.'] : 0;
}

/// Whether each mark in the whole part of a number has three digits after it.
bool isWellGrouped(std::string_view whole, std::string_view marks) {
  for (size_t at = whole.find_first_of(marks); at != whole.npos;) {
    size_t next = whole.find_first_of(marks, at + 1);
    if (at == 0 || std::min(next, whole.size()) != at + 4)
      return false;
    at = next;
  }
  return true;
}

} // namespace

Table::Table(const std::string &path,
             const std::function<bool(const std::vector<std::string> &keys)> &isHeader,
             const std::string &wanted)
    : path(path) {
  std::string text = readText(path, largestTable);
  for (char candidate : {',', ';', '\t', '|'})
    for (const Row &row : split(text, candidate, mostRowsAboveHeader).rows) {
      keys = keysOf(row);
      if (!isHeader(keys))
        continue;
      header = row;
      delimiter = candidate;
      Records records = split(text, delimiter);
      if (records.endsInQuotes)
        throw InputError("a quotation mark in this row is never closed",
                         locate(records.rows.back()));
      takeRows(std::move(records.rows));
      findDecimalMark();
      return;
    }
  throw InputError("found no header row with " + wanted, {path});
}

void Table::takeRows(std::vector<Row> records) {
  for (Row &row : records) {
    size_t width = row.cells.size();
    while (width > 0 && row.cells[width - 1].empty())
      --width;
    // Files that were joined repeat their header.
    if (row.line <= header.line || width == 0 || row.cells[0].starts_with('#') ||
        row.cells == header.cells)
      continue;
    if (width > keys.size() || (width == keys.size() && header.cells.back().empty()))
      throw InputError("this row has more cells than the header has names; a cell that holds '" +
                           std::string(1, delimiter) + "' needs quotation marks",
                       locate(row));
    row.cells.resize(keys.size());
    rows.push_back(std::move(row));
  }
}

void Table::findDecimalMark() {
  std::string witness;
  for (const Row &row : rows)
    for (size_t column = 0; column < keys.size(); ++column) {
      std::string_view key = keys[column];
      bool isFigure = key.find("time") != key.npos || key.find("duration") != key.npos ||
                      key.ends_with("ratio");
      // The profiler ends a start time with a tab, so that spreadsheets leave it as it is.
      bool isKeptAsText = key.find("starttime") != key.npos;
      char mark = isFigure && !isKeptAsText ? decimalMarkOf(row.cells[column]) : 0;
      if (mark != 0 && decimalMark != 0 && mark != decimalMark)
        fail(row, column, "has another decimal mark than " + witness + "; use one throughout");
      if (mark != 0 && decimalMark == 0) {
        decimalMark = mark;
        witness = "'" + row.cells[column] + "' in line " + std::to_string(row.line);
      }
    }
}

std::string Table::keyOf(std::string_view name) {
  std::string key;
  for (unsigned char c : replaced(std::string(name), {"\u00b5", "\u03bc", "\u039c"}, "u"))
    if (c < 0x80 && std::isalnum(c))
      key += static_cast<char>(std::tolower(c));
  return key;
}

Table::Column Table::find(const std::vector<std::string> &candidates) const {
  Column found;
  for (size_t column = 0; column < keys.size(); ++column) {
    if (std::ranges::count(candidates, keys[column]) == 0)
      continue;
    if (found)
      throw InputError("the columns '" + header.cells[*found] + "' and '" + header.cells[column] +
                           "' give the same thing; keep one",
                       locate(header));
    found = column;
  }
  return found;
}

std::string Table::text(const Row &row, Column column) const {
  if (!column)
    return "";
  const std::string &cell = row.cells[*column];
  std::string key = keyOf(cell);
  return cell == "-" || key == "na" || key == "nan" || key == "null" ? "" : cell;
}

std::optional<double> Table::number(const Row &row, Column column) const {
  std::string cell = text(row, column);
  if (cell.empty())
    return std::nullopt;
  char mark = decimalMark != 0 ? decimalMark : decimalMarkOf(cell);
  if (mark == 0) {
    // Spreadsheets part their cells by semicolons where the comma is the decimal mark.
    mark = delimiter == ';' ? ',' : '.';
    if (cell.find(mark == '.' ? ',' : '.') != cell.npos)
      fail(row, *column,
           "may have a decimal mark or a thousands separator, and no other number in the file "
           "shows which; write it without the separator, or with a fourth decimal");
  }
  const char *groupMarks = mark == '.' ? ", '" : ". '";
  std::string whole = cell.substr(0, cell.find(mark)), digits = whole;
  std::erase_if(digits, [&](char c) { return std::string_view(groupMarks).find(c) != cell.npos; });
  if (whole.size() < cell.size())
    digits += "." + cell.substr(whole.size() + 1);

  double value = 0;
  const char *last = digits.data() + digits.size();
  auto [end, error] = std::from_chars(digits.data() + digits.starts_with('+'), last, value);
  if (error != std::errc() || end != last || !std::isfinite(value) ||
      !isWellGrouped(whole, groupMarks))
    fail(row, *column,
         mark == ',' && cell.find('.') != cell.npos
             ? "is not a number in this file, whose decimal mark is a comma"
             : "is not a number");
  return value;
}

void Table::fail(const Row &row, size_t column, const std::string &problem) const {
  throw InputError("'" + row.cells[column] + "' under '" + header.cells[column] + "' " + problem,
                   locate(row));
}

} // namespace foothill::fit
