#include "models/fit/Measurements.h"

#include "models/Suggest.h"
#include "models/fit/Table.h"

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <map>
#include <numeric>
#include <set>

namespace foothill::fit {
namespace {

namespace fs = std::filesystem;
using Keys = std::vector<std::string>;

constexpr std::string_view basicInfo = "OpBasicInfo", pipeUtilization = "PipeUtilization";
constexpr std::pair<const char *, double> microsecondsIn[] = {{"us", 1}, {"ns", 1e-3}, {"ms", 1e3}};
constexpr std::pair<const char *, Pipe> pipeColumns[] = {
    {"aivvec", Pipe::V},     {"aicmac", Pipe::M},     {"aiccube", Pipe::M},
    {"aicmte1", Pipe::MTE1}, {"aicmte2", Pipe::MTE2}, {"aivmte2", Pipe::MTE2},
    {"aicmte3", Pipe::MTE3}, {"aivmte3", Pipe::MTE3}, {"aicfixpipe", Pipe::FIX}};

const Keys &nameKeys() {
  static const Keys keys{"kernel", "kernelname", "opname"};
  return keys;
}

const Keys &timeStems() {
  static const Keys keys{"time", "duration", "taskduration"};
  return keys;
}

Keys withUnits(const Keys &stems) {
  Keys keys;
  for (const std::string &stem : stems)
    for (auto [unit, scale] : microsecondsIn)
      keys.push_back(stem + unit);
  return keys;
}

bool hasAny(const Keys &keys, const Keys &wanted) {
  return std::ranges::find_first_of(keys, wanted) != keys.end();
}

/// A column of times, whose name ends in its unit.
class TimeColumn {
public:
  TimeColumn(const Table &table, const Keys &stems)
      : column(table.find(withUnits(stems))), table(table) {
    for (auto [unit, microseconds] : microsecondsIn)
      if (column && scale == 0 && table.keyAt(*column).ends_with(unit))
        scale = microseconds;
  }

  std::optional<double> microseconds(const Table::Row &row) const {
    std::optional<double> value = table.number(row, column);
    if (value && *value < 0)
      table.fail(row, *column, "is negative");
    return value ? std::optional(*value * scale) : std::nullopt;
  }

  const Table::Column column;

private:
  const Table &table;
  double scale = 0;
};

class PipeColumns {
public:
  explicit PipeColumns(const Table &table) {
    for (auto [stem, pipe] : pipeColumns)
      columns.emplace_back(TimeColumn(table, {std::string(stem) + "time"}), pipe);
  }

  /// The mean over some rows. A pipe that both kinds of core used is left out, as the simulator
  /// reports their sum.
  std::array<double, pipeCount> mean(const std::vector<Table::Row> &rows) const {
    std::array<double, pipeCount> means{}, kinds{};
    for (const auto &[column, pipe] : columns) {
      double sum = 0, count = 0;
      for (const Table::Row &row : rows)
        if (double time = column.microseconds(row).value_or(0); time > 0) {
          sum += time;
          ++count;
        }
      auto index = static_cast<size_t>(pipe);
      if (count > 0)
        means[index] = ++kinds[index] == 1 ? sum / count : 0;
    }
    return means;
  }

private:
  std::vector<std::pair<TimeColumn, Pipe>> columns;
};

/// The file beside `path` that has `other` in its name in place of `own`, if `path` has that.
std::optional<fs::path> sibling(fs::path path, std::string_view own, std::string_view other) {
  std::string name = path.filename();
  if (!name.starts_with(own))
    return std::nullopt;
  return path.replace_filename(name.replace(0, own.size(), other));
}

std::vector<fs::path> filesOf(const std::string &path) {
  std::error_code error;
  if (std::optional<fs::path> info = sibling(path, pipeUtilization, basicInfo)) {
    if (!fs::exists(*info, error))
      throw InputError("the op's name and duration are in " + info->filename().string() +
                           ", which must be beside this file",
                       {path});
    return {*info};
  }
  if (!fs::is_directory(path, error))
    return {path};
  std::vector<fs::path> files;
  for (const fs::directory_entry &entry :
       fs::recursive_directory_iterator(path, fs::directory_options::skip_permission_denied)) {
    std::string name = entry.path().filename();
    if (name.ends_with(".csv") && (name.starts_with("op_summary") || name.starts_with(basicInfo)))
      files.push_back(entry.path());
  }
  if (files.empty())
    throw InputError("there is no op_summary*.csv or OpBasicInfo*.csv in this folder; the "
                     "vendor's simulator writes neither, and its times are not a device's",
                     {path});
  std::ranges::sort(files);
  return files;
}

class Reader {
public:
  explicit Reader(unsigned vectorCores) : vectorCores(vectorCores) {}

  void read(const fs::path &path) {
    auto isHeader = [](const Keys &keys) {
      return hasAny(keys, nameKeys()) &&
             (hasAny(keys, withUnits(timeStems())) || hasAny(keys, timeStems()));
    };
    Table table(path, isHeader,
                "'kernel' and 'time_us', or the profiler's 'Op Name' and 'Task Duration(us)'");
    size_t before = runs.size();
    readRows(table);
    std::optional<fs::path> pipes = sibling(path, basicInfo, pipeUtilization);
    if (std::error_code ignored; !pipes || !fs::exists(*pipes, ignored) || runs.size() == before)
      return;
    if (runs.size() > before + 1)
      throw InputError("it does not say which of the ops in " + path.filename().string() +
                           " it belongs to; remove it, or keep one op",
                       {*pipes});
    Table byBlock(*pipes, [](const Keys &keys) { return hasAny(keys, {"blockid"}); }, "'block_id'");
    runs.back().first.pipeUs = PipeColumns(byBlock).mean(byBlock.rows);
    runs.back().first.pipesAreByBlock = true;
  }

  Measurements finish() const {
    std::map<std::tuple<std::string, std::string, std::string, std::string, unsigned, bool, Cache>,
             size_t>
        numbers;
    std::vector<std::vector<const Run *>> groups;
    for (const Run &run : runs) {
      const auto &[m, cache] = run;
      auto [entry, isNew] = numbers.try_emplace(
          {m.kernel, m.arguments, m.shapes, m.target, m.blocks, m.pipesAreByBlock, cache},
          groups.size());
      groups.resize(numbers.size());
      groups[entry->second].push_back(&run);
    }
    Measurements result{.rowsWithoutTime = rowsWithoutTime, .warnings = warnings};
    for (const std::vector<const Run *> &group : groups)
      result.kernels.push_back(merge(group));
    return result;
  }

private:
  enum class Cache : uint8_t { Cold, Warm, WarmIfRepeated };
  using Run = std::pair<Measurement, Cache>;

  static Measurement merge(const std::vector<const Run *> &group) {
    auto middle = [&](auto field) {
      std::vector<double> given;
      for (const Run *run : group)
        if (double value = std::invoke(field, run->first); value > 0)
          given.push_back(value);
      return median(given);
    };
    auto [merged, cache] = *group[0];
    merged.runs = group.size();
    merged.warm = cache == Cache::Warm || (cache == Cache::WarmIfRepeated && merged.runs > 1);
    merged.timeUs = middle(&Measurement::timeUs);
    merged.clockMHz = middle(&Measurement::clockMHz);
    for (size_t pipe = 0; pipe < pipeCount; ++pipe)
      merged.pipeUs[pipe] = middle([&](const Measurement &run) { return run.pipeUs[pipe]; });
    return merged;
  }

  void readRows(const Table &table) {
    TimeColumn time(table, timeStems());
    if (!time.column)
      throw InputError("the column '" + table.header.cells[*table.find(timeStems())] +
                           "' does not give its unit; call it time_us, time_ns or time_ms",
                       table.locate(table.header));
    Table::Column name = table.find(nameKeys()), type = table.find({"tasktype"}),
                  blocks = table.find({"blocks", "blockdim", "blocknum"}),
                  arguments = table.find({"arguments", "args"}),
                  shapes = table.find({"inputshapes"}), target = table.find({"target"}),
                  cache = table.find({"cache"});
    warnOfMisspelling(
        table,
        {{"blocks", blocks}, {"arguments", arguments}, {"target", target}, {"cache", cache}});
    PipeColumns pipes(table);
    for (const Table::Row &row : table.rows) {
      // Copies, collectives and the like run on no AI core.
      if (std::string task = Table::keyOf(table.text(row, type));
          !task.empty() && !task.ends_with("core") && !task.starts_with("mix"))
        continue;
      std::optional<double> microseconds = time.microseconds(row);
      if (!microseconds) {
        ++rowsWithoutTime;
        continue;
      }
      if (*microseconds == 0)
        table.fail(row, *time.column, "is no time at all; leave it empty if it was not measured");
      Measurement run{.kernel = table.text(row, name),
                      .arguments = table.text(row, arguments),
                      .shapes = table.text(row, shapes),
                      .target = table.text(row, target),
                      .isFromProfiler = table.keyAt(*name) == "opname",
                      .timeUs = *microseconds,
                      .pipeUs = pipes.mean({row}),
                      .location = table.locate(row)};
      if (run.kernel.empty())
        throw InputError("this row has a time but names no kernel", run.location);
      std::erase(run.shapes, '"');
      double count = table.number(row, blocks).value_or(0);
      if (count < 0 || count > INT32_MAX || count != std::floor(count))
        table.fail(row, *blocks, "is not a number of blocks");
      run.blocks = static_cast<unsigned>(count);
      run.clockMHz = clockOf(table, row, run.blocks);
      runs.emplace_back(run, cacheOf(table, row, cache, type.has_value()));
    }
  }

  /// Any other column is allowed, so a misspelt one would be dropped in silence.
  void warnOfMisspelling(const Table &table, const std::map<std::string, Table::Column> &optional) {
    Keys absent;
    for (const auto &[key, column] : optional)
      if (!column)
        absent.push_back(key);
    for (size_t column = 0; column < table.header.cells.size(); ++column)
      if (std::string hint = didYouMean(table.keyAt(column), absent); !hint.empty())
        warnings.push_back(table.locate(table.header).str() + ": warning: the column '" +
                           table.header.cells[column] + "' is ignored" + hint);
  }

  /// `msprof op` clears L2 before it runs a kernel; plain `msprof`, which lists tasks, does not.
  static Cache cacheOf(const Table &table, const Table::Row &row, Table::Column column,
                       bool listsTasks) {
    std::string word = Table::keyOf(table.text(row, column));
    if (!word.empty() && word != "cold" && word != "warm")
      table.fail(row, *column, "must be cold or warm");
    if (word.empty() && listsTasks)
      return Cache::WarmIfRepeated;
    return word == "warm" ? Cache::Warm : Cache::Cold;
  }

  /// A summary gives the cycles of all blocks, and the time of a core that runs its share of them.
  double clockOf(const Table &table, const Table::Row &row, unsigned blocks) const {
    if (std::optional<double> stated = table.number(row, table.find({"currentfreq"})))
      return *stated;
    for (auto [time, cycles, cores] : {std::tuple("aicoretime", "aictotalcycles", vectorCores / 2),
                                       std::tuple("aivtime", "aivtotalcycles", vectorCores)}) {
      double microseconds = TimeColumn(table, {time}).microseconds(row).value_or(0);
      if (microseconds == 0)
        continue;
      // With more blocks, the figure would rest on how many cores the chip is said to have.
      bool isCertain = blocks > 0 && blocks <= cores && microseconds >= 1;
      return isCertain ? table.number(row, table.find({cycles})).value_or(0) / blocks / microseconds
                       : 0;
    }
    return 0;
  }

  unsigned vectorCores;
  std::vector<Run> runs;
  unsigned rowsWithoutTime = 0;
  std::vector<std::string> warnings;
};

} // namespace

Measurements readMeasurements(const std::vector<std::string> &paths, unsigned vectorCores) {
  Reader reader(vectorCores);
  std::set<fs::path> seen;
  for (const std::string &path : paths)
    for (const fs::path &file : filesOf(path))
      if (std::error_code ignored;
          seen.insert(fs::weakly_canonical(file, ignored)).second || ignored)
        reader.read(file);
  return reader.finish();
}

double median(std::vector<double> values) {
  if (values.empty())
    return 0;
  std::ranges::sort(values);
  return std::midpoint(values[(values.size() - 1) / 2], values[values.size() / 2]);
}

} // namespace foothill::fit
