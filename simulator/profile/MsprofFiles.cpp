// The columns of the vendor's profiler, in its order. What the model lacks reads as missing.
#include "simulator/profile/Msprof.h"

#include "models/Access.h"
#include "simulator/report/Text.h"

#include <algorithm>
#include <charconv>
#include <cmath>

namespace foothill::profile {
namespace {

using Counters = Msprof::Counters;
using Task = Msprof::Task;

constexpr std::string_view summaryHeader =
    "Device_id,Model ID,Task ID,Stream ID,Op Name,OP Type,OP State,Task Type,Task Start Time(us),"
    "Task Duration(us),Task Wait Time(us),Block Num,Mix Block Num,HF32 Eligible,Input Shapes,"
    "Input Data Types,Input Formats,Output Shapes,Output Data Types,Output Formats,Context ID,";
constexpr std::string_view summaryMetrics =
    "aicore_time(us),aic_total_cycles,aic_mac_time(us),aic_mac_ratio,aic_scalar_time(us),"
    "aic_scalar_ratio,aic_mte1_time(us),aic_mte1_ratio,aic_mte2_time(us),aic_mte2_ratio,"
    "aic_fixpipe_time(us),aic_fixpipe_ratio,aic_icache_miss_rate,aiv_time(us),aiv_total_cycles,"
    "aiv_vec_time(us),aiv_vec_ratio,aiv_scalar_time(us),aiv_scalar_ratio,aiv_mte2_time(us),"
    "aiv_mte2_ratio,aiv_mte3_time(us),aiv_mte3_ratio,aiv_icache_miss_rate,";
constexpr std::string_view blockMetrics =
    "aic_time(us),aic_total_cycles,aic_cube_time(us),aic_cube_ratio,aic_mte1_time(us),"
    "aic_mte1_ratio,aic_mte2_time(us),aic_mte2_ratio,aic_mte3_time(us),aic_mte3_ratio,"
    "aic_mte3_active_bw(GB/s),aic_fixpipe_time(us),aic_fixpipe_ratio,aic_fixpipe_active_bw(GB/s),"
    "aic_icache_miss_rate,aic_scalar_time(us),aic_scalar_ratio,aic_scalar_single_time(us),"
    "aic_scalar_dual_time(us),aic_scalar_mte1_stall_time(us),aic_scalar_mte2_stall_time(us),"
    "aic_scalar_mte3_stall_time(us),aic_scalar_cube_stall_time(us),aic_scalar_wait_ib_time(us),"
    "aic_scalar_wait_time(us),aiv_time(us),aiv_total_cycles,aiv_vec_time(us),aiv_vec_ratio,"
    "aiv_mte2_time(us),aiv_mte2_ratio,aiv_mte2_active_bw(GB/s),aiv_mte3_time(us),aiv_mte3_ratio,"
    "aiv_mte3_active_bw(GB/s),aiv_icache_miss_rate,aiv_scalar_time(us),aiv_scalar_ratio,"
    "aiv_scalar_single_time(us),aiv_scalar_dual_time(us),aiv_scalar_mte2_stall_time(us),"
    "aiv_scalar_mte3_stall_time(us),aiv_scalar_stall_by_ub_time(us),"
    "aiv_scalar_vector_stall_time(us),aiv_scalar_wait_ib_time(us),aiv_scalar_wait_time(us),";
constexpr std::string_view registerBasedBlockMetrics =
    "aic_time(us),aic_total_cycles,aic_cube_time(us),aic_cube_ratio,aic_scalar_time(us),"
    "aic_scalar_ratio,aic_mte1_time(us),aic_mte1_ratio,aic_mte1_active_bw(GB/s),aic_mte2_time(us),"
    "aic_mte2_ratio,aic_mte2_active_bw(GB/s),aic_mte3_time(us),aic_mte3_ratio,"
    "aic_mte3_active_bw(GB/s),aic_fixpipe_time(us),aic_fixpipe_ratio,aic_fixpipe_active_bw(GB/s),"
    "aic_icache_miss_rate,aiv_time(us),aiv_total_cycles,aiv_vec_time(us),aiv_vec_ratio,"
    "aiv_scalar_time(us),aiv_scalar_ratio,aiv_mte2_time(us),aiv_mte2_ratio,"
    "aiv_mte2_active_bw(GB/s),aiv_mte3_time(us),aiv_mte3_ratio,aiv_mte3_active_bw(GB/s),"
    "aiv_icache_miss_rate,";

constexpr std::pair<std::string_view, Pipe> pipeWords[] = {
    {"scalar", Pipe::S},  {"vec", Pipe::V},     {"vector", Pipe::V},
    {"mac", Pipe::M},     {"cube", Pipe::M},    {"mte1", Pipe::MTE1},
    {"mte2", Pipe::MTE2}, {"mte3", Pipe::MTE3}, {"fixpipe", Pipe::FIX}};

std::string decimal(double value, int digits = 6) {
  char text[512];
  return {text, std::to_chars(text, std::end(text), value, std::chars_format::fixed, digits).ptr};
}

std::string cellOf(const std::string &text) {
  if (text.find_first_of(",\"\r\n") == std::string::npos)
    return text;
  std::string cell = "\"";
  for (char c : text)
    cell.append(c == '"' ? 2 : 1, c);
  return cell + '"';
}

/// The values of the columns for one kind of core, by their names after "aic_" or "aiv_".
using Metrics = std::map<std::string, std::string, std::less<>>;

Metrics metricsOf(const Counters &counters, double usPerCycle) {
  Metrics metrics{{"time(us)", decimal(counters.cycles * usPerCycle)},
                  {"total_cycles", decimal(counters.cycles, 0)},
                  {"scalar_wait_time(us)", decimal(counters.flagWaits * usPerCycle)},
                  {"scalar_wait_ib_time(us)", decimal(counters.crossWaits * usPerCycle)}};
  for (auto [word, pipe] : pipeWords) {
    const auto index = static_cast<size_t>(pipe);
    const double busy = counters.busy[index];
    metrics[concat(word, "_time(us)")] = decimal(busy * usPerCycle);
    metrics[concat(word, "_ratio")] = decimal(counters.cycles > 0 ? busy / counters.cycles : 0);
    metrics[concat("scalar_", word, "_stall_time(us)")] =
        decimal(counters.queueFull[index] * usPerCycle);
    // The vendor's GB/s are GiB/s.
    if (counters.bytes[index] > 0 && busy > 0)
      metrics[concat(word, "_active_bw(GB/s)")] =
          decimal(counters.bytes[index] / (1 << 30) / (busy * usPerCycle * 1e-6));
  }
  return metrics;
}

/// A cell and a comma for each of the columns.
std::string cells(std::string_view columns, const Metrics &cube, const Metrics &vector,
                  std::string_view missing) {
  std::string row;
  for (size_t end; (end = columns.find(',')) != columns.npos; columns.remove_prefix(end + 1)) {
    const Metrics &metrics = columns.starts_with("aic") ? cube : vector;
    const size_t start = columns.find('_') + 1;
    auto found = metrics.find(columns.substr(start, end - start));
    row += concat(found == metrics.end() ? missing : found->second, ",");
  }
  return row;
}

bool isMixed(const LaunchShape &shape) {
  return shape.coresPerSlot(CoreKind::Cube) != 0 && shape.coresPerSlot(CoreKind::Vector) != 0;
}

std::string summaryRow(const Task &task, size_t number, const Target &target) {
  const LaunchShape &shape = task.shape;
  const double clock = target.clockMHz;
  // The profiler's time for a kind of core is the mean of a block, times the rounds of blocks.
  auto metrics = [&](CoreKind kind) {
    double runs = std::max(1.0, double(shape.blocks) * shape.coresPerSlot(kind));
    return metricsOf(task.sums[static_cast<size_t>(kind)],
                     divideUp(shape.blocks, shape.slots) / runs / clock);
  };
  const std::string name = cellOf(shape.kernel->name);
  const char *type = isMixed(shape)             ? "MIX_AIC"
                     : shape.cubeCoresPerSlot() ? "AI_CORE"
                                                : "AI_VECTOR_CORE";
  const double cubeShare = task.sums[static_cast<size_t>(CoreKind::Cube)].cycles /
                           target.cubeCores / std::max<uint64_t>(task.cycles, 1);
  return concat("0,4294967295,", number, ",0,", name, ",", name, ",dynamic,", type, ",",
                decimal(task.start / clock), ",", decimal(task.cycles / clock), ",0,", shape.blocks,
                ",", isMixed(shape) ? shape.blocks * shape.kernel->subBlocks : 0,
                ",N/A,N/A,N/A,N/A,N/A,N/A,N/A,N/A,",
                cells(summaryMetrics, metrics(CoreKind::Cube), metrics(CoreKind::Vector), "N/A"),
                decimal(100 * cubeShare), "\n");
}

std::string basicInfo(const Task &task, const Target &target) {
  const LaunchShape &shape = task.shape;
  const char *type = isMixed(shape) ? "mix" : shape.cubeCoresPerSlot() ? "cube" : "vector";
  return concat("Op Name,Op Type,Task Duration(us),Block Dim,Mix Block Dim,Device Id,Pid,"
                "Current Freq,Rated Freq,\n",
                cellOf(shape.kernel->name), ",", type, ",",
                decimal(double(task.cycles) / target.clockMHz), ",", shape.blocks, ",",
                isMixed(shape) ? concat(shape.blocks * shape.kernel->subBlocks) : "NA", ",0,NA,",
                target.clockMHz, ",", target.clockMHz, ",\n");
}

std::string pipeUtilization(const Task &task, const Target &target) {
  const std::string_view columns = target.registerBased ? registerBasedBlockMetrics : blockMetrics;
  std::string text = concat("block_id,sub_block_id,", columns, "\n");
  const Metrics none;
  for (size_t row = 0; row < task.blocks.size(); ++row) {
    const unsigned core = row % task.shape.coresPerSlot();
    const CoreKind kind = task.shape.kindOf(core);
    const Metrics metrics = metricsOf(task.blocks[row], 1.0 / target.clockMHz);
    text += concat(row / task.shape.coresPerSlot(), ",", kind, task.shape.indexInKind(core), ",",
                   cells(columns, kind == CoreKind::Cube ? metrics : none,
                         kind == CoreKind::Vector ? metrics : none, "NA"),
                   "\n");
  }
  return text;
}

/// A kernel's name may be anything, so only its harmless characters go into a path.
std::string folderOf(const Task &task, size_t number) {
  constexpr size_t longest = 100;
  std::string name = task.shape.kernel->name.substr(0, longest);
  std::ranges::replace_if(name, [](unsigned char c) { return c > 127 || !std::isalnum(c); }, '_');
  return concat(name.empty() ? "_" : name, "/", number, "/");
}

} // namespace

std::map<std::string, std::string> Msprof::files() const {
  std::map<std::string, std::string> files;
  std::string &summary = files["op_summary_simulated.csv"];
  summary = concat(summaryHeader, summaryMetrics, "cube_utilization(%)\n");
  for (size_t number = 0; number < tasks.size(); ++number)
    summary += summaryRow(tasks[number], number, target);
  for (auto [kernel, number] : firstTasks) {
    const std::string folder = firstTasks.size() == 1 ? "" : folderOf(tasks[number], number);
    files[folder + "OpBasicInfo.csv"] = basicInfo(tasks[number], target);
    files[folder + "PipeUtilization.csv"] = pipeUtilization(tasks[number], target);
  }
  return files;
}

} // namespace foothill::profile
