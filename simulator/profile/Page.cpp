#include "simulator/profile/Page.h"

#include "models/CostParameters.h"
#include "simulator/profile/Excerpts.h"
#include "simulator/profile/MemoryMap.h"
#include "simulator/profile/Spans.h"
#include "simulator/profile/Totals.h"
#include "simulator/report/Files.h"

#include <nlohmann/json.hpp>
#include <sstream>

namespace foothill::profile {
namespace {

using Json = nlohmann::json;
using Kind = TimingEvent::Kind;

constexpr char page[] =
#include "simulator/profile/Page.inc"
    ;

/// The cycles that are not 0, under the names of an enumeration.
template <typename Enum>
Json byName(const std::array<double, enumCount<Enum>> &cycles) {
  Json json = Json::object();
  for (size_t index = 0; index < cycles.size(); ++index)
    if (cycles[index] > 0)
      json[std::string(nameOf(static_cast<Enum>(index)))] = cycles[index];
  return json;
}

Json toJson(const Spent &spent) {
  return {{"busy", spent.busy}, {"work", spent.work}, {"stalled", byName<Stall>(spent.stalled)}};
}

/// Gathers what page/data.js reads.
class PageData {
public:
  PageData(const Recording &recording, const Report &report, const Background &background)
      : recording(recording), program(recording.program), target(recording.target),
        path(findCriticalPath(recording)), totals(sumUp(recording, path)) {
    std::ostringstream text;
    writeJson(text, report);
    unsigned cube = mostCriticalCore(recording, path, CoreKind::Cube);
    unsigned vector = mostCriticalCore(recording, path, CoreKind::Vector);
    json = {
        {"report", Json::parse(text.view())},     {"clockMHz", target.clockMHz},
        {"memoryGBps", target.costs->memoryGBps}, {"l2GBps", target.costs->l2GBps},
        {"instructions", recording.instructions}, {"stallNames", enumNames(Stall{})},
        {"reasonNames", enumNames(Reason{})},     {"focus", {{"cube", cube}, {"vector", vector}}},
        {"decisions", background.decisions}};
    json["report"].erase("prints");
    for (const char *list : {"tracks", "pipes", "sites", "kernels", "places", "sources"})
      json[list] = Json::array();
    for (const Finding &finding : report.findings)
      for (const Note &note : finding.notes)
        quote(note.location);
    addTracks();
    addPath();
    addTotals();
    addKernels();
    addMemory(cube, vector);
    addSources(background);
    json["spans"] = pack(bulk);
  }

  Json json;

private:
  Json store(const Spans &spans) {
    Json where = {{"offset", bulk.size()}, {"rows", spans.rows}};
    bulk += spans.bytes;
    return where;
  }

  Json quote(const SourceLocation &location) {
    if (location.line != 0)
      quoted[location.file].insert(location.line);
    return {{"file", location.file}, {"line", location.line}};
  }

  /// Columns: site, state, bytes, and for a stall the track, site and lead of what ended it. The
  /// state is 0 for work, 1 for issue, and from 2 on a Stall. Tracks count from 1.
  void addSlice(const LaunchRecord &launch, const Event &event, Spans &spans) {
    double start = launch.start + event.ownFrom, end = launch.start + event.end;
    if (event.kind == Kind::Work || event.kind == Kind::Issue)
      return spans.add(start, end, {event.site, event.kind == Kind::Issue, event.gmBytes, 0, 0, 0});
    if (event.kind != Kind::Stall)
      return;
    uint64_t state = 2 + static_cast<uint64_t>(event.stall);
    if (event.link == 0)
      return spans.add(start, end, {event.site, state, 0, 0, 0, 0});
    const Event &cause = launch.events[event.link];
    auto lead = static_cast<uint64_t>(std::llround(std::max(0.0, event.end - cause.end)));
    spans.add(start, end,
              {event.site, state, 0, numberOf(launch.trackOf(cause)), cause.site, lead});
  }

  /// 0 for a pipe that never works, and so has no track.
  uint64_t numberOf(const Track &track) const {
    auto found = trackNumbers.find(track);
    return found == trackNumbers.end() ? 0 : found->second;
  }

  void addTracks() {
    for (const LaunchRecord &launch : recording.launches) {
      const auto inUse = pipesInUse(launch);
      for (unsigned core = 0; core < inUse.size(); ++core)
        for (unsigned pipe = 0; pipe < pipeCount; ++pipe)
          if (inUse[core][pipe])
            trackNumbers.emplace(trackOf(launch.shape, core, static_cast<Pipe>(pipe)), 0);
    }
    uint64_t count = 0;
    for (auto &[track, number] : trackNumbers)
      number = ++count;
    std::vector<Spans> slices(count + 1);
    for (const LaunchRecord &launch : recording.launches)
      for (const Event &event : launch.events)
        addSlice(launch, event, slices[numberOf(launch.trackOf(event))]);
    for (const auto &[track, number] : trackNumbers)
      json["tracks"].push_back({{"kind", nameOf(track.kind)},
                                {"core", track.core},
                                {"pipe", nameOf(track.pipe)},
                                {"slices", store(slices[number])}});
  }

  void addPath() {
    Spans steps;
    std::map<std::string, double> shares;
    for (const Step &step : path) {
      bool isLaunch = step.reason == Reason::Launch;
      steps.add(step.start, step.end,
                {isLaunch ? 0 : step.site, static_cast<uint64_t>(step.reason),
                 isLaunch ? 0 : numberOf(step.track)});
      bool isOnPipe = step.reason == Reason::Work || step.reason == Reason::Issue;
      shares[std::string(isOnPipe ? nameOf(step.track.pipe) : nameOf(step.reason))] +=
          step.end - step.start;
    }
    json["path"] = {{"steps", store(steps)}, {"shares", shares}};
  }

  void addTotals() {
    for (const auto &[key, spent] : totals.pipes) {
      Json &pipe = json["pipes"].emplace_back(toJson(spent));
      pipe.update({{"kind", nameOf(key.first)},
                   {"pipe", nameOf(key.second)},
                   {"available", spent.available},
                   {"flagsFrom", byName<Pipe>(spent.flagsFrom)}});
    }
    for (size_t index = 0; index < totals.sites.size(); ++index) {
      const SiteSpent &spent = totals.sites[index];
      Origin origin = originOf(program, *recording.sites[index]);
      Json &site = json["sites"].emplace_back(toJson(spent));
      site.update(quote(origin.location));
      site.update({{"op", origin.op},
                   {"isSync", unitOf(recording.sites[index]->opcode) == Unit::Sync},
                   {"pipe", nameOf(spent.pipe)},
                   {"issue", spent.issue},
                   {"critical", spent.critical},
                   {"runs", spent.runs},
                   {"bytes", spent.gmBytes}});
    }
  }

  void addKernels() {
    for (const auto &[name, kernel] : totals.kernels) {
      Json units = Json::array();
      for (auto [kind, cores] : {std::pair(CoreKind::Cube, target.cubeCores),
                                 std::pair(CoreKind::Vector, target.vectorCores)})
        if (auto index = static_cast<size_t>(kind); kernel.work[index] > 0)
          units.push_back({{"kind", nameOf(kind)},
                           {"operations", kernel.operations[index]},
                           {"leastCycles", kernel.work[index] / cores}});
      json["kernels"].push_back({{"name", name},
                                 {"cycles", kernel.cycles},
                                 {"bytes", kernel.gmBytes},
                                 {"memoryCycles", kernel.memoryCycles},
                                 {"units", units}});
    }
  }

  void addMemory(unsigned cube, unsigned vector) {
    for (const auto &[place, lifetimes] : mapMemory(recording, cube, vector)) {
      Spans spans; // One column: whether the value is being written.
      for (const Lifetime &lifetime : lifetimes) {
        spans.add(lifetime.start, lifetime.written, {1});
        spans.add(lifetime.written, lifetime.end, {0});
      }
      const Buffer *buffer =
          place.buffer < program.buffers.size() ? &program.buffers[place.buffer] : nullptr;
      bool hasOrigin = buffer && buffer->origin < program.origins.size();
      Json &entry = json["places"].emplace_back(
          quote(hasOrigin ? program.origins[buffer->origin].location : SourceLocation{}));
      entry.update({{"name", buffer ? buffer->name : ""},
                    {"space", nameOf(place.space)},
                    {"capacity", target.memory(place.space).bytes},
                    {"address", place.address},
                    {"bytes", place.bytes},
                    {"values", lifetimes.size()},
                    {"lives", store(spans)}});
    }
  }

  void addSources(const Background &background) {
    for (const auto &[file, lines] : quoted) {
      Excerpt excerpt = file == background.file && !background.text.empty()
                            ? excerptOfText(background.text, lines)
                            : excerptOfFile(file, lines);
      for (unsigned line : lines)
        excerpt.try_emplace(line);
      json["sources"].push_back({{"file", file}, {"lines", excerpt}});
    }
  }

  const Recording &recording;
  const Program &program;
  const Target &target;
  const std::vector<Step> path;
  const Totals totals;
  std::string bulk;
  std::map<Track, uint64_t> trackNumbers;
  std::map<std::string, std::set<unsigned>> quoted;
};

} // namespace

void writePage(std::ostream &out, const Recording &recording, const Report &report,
               const Background &background) {
  const std::string data = PageData(recording, report, background)
                               .json.dump(-1, ' ', false, Json::error_handler_t::replace);
  constexpr std::string_view slot = "{{profile}}";
  const std::string_view text(page, sizeof page - 1);
  const size_t at = text.find(slot);
  out << text.substr(0, at);
  // With no '<' in it, nothing from the user's IR can end the element or open another.
  size_t done = 0;
  for (size_t next; (next = data.find('<', done)) != std::string::npos; done = next + 1)
    out << std::string_view(data).substr(done, next - done) << "\\u003c";
  out << std::string_view(data).substr(done) << text.substr(at + slot.size());
}

} // namespace foothill::profile
