#include "simulator/profile/Trace.h"

#include "simulator/report/Text.h"

#include <cmath>
#include <nlohmann/json.hpp>
#include <ostream>
#include <utility>

namespace foothill::profile {
namespace {

using Kind = TimingEvent::Kind;

std::string jsonString(std::string_view text) {
  return nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

std::string microseconds(uint64_t nanoseconds) {
  return concat(nanoseconds / 1000, ".", std::to_string(1000 + nanoseconds % 1000).substr(1));
}

} // namespace

Trace::Trace(std::ostream &out, const Program &program, const Target &target)
    : out(out), program(program), clockMHz(target.clockMHz) {
  out << R"({"displayTimeUnit":"ns","traceEvents":[)";
  describe("process_name", 0, 0,
           R"("name":)" + jsonString("launches on " + target.name + " (simulated)"));
}

uint64_t Trace::nanoseconds(double cycles) const {
  return std::llround((launchStart + cycles) * 1000 / clockMHz);
}

void Trace::open(char phase, unsigned process, unsigned thread, uint64_t time) {
  out << concat(std::exchange(isEmpty, false) ? "\n" : ",\n", R"({"ph":")",
                std::string_view(&phase, 1), R"(","pid":)", process, R"(,"tid":)", thread,
                R"(,"ts":)", microseconds(time));
}

void Trace::describe(const char *what, unsigned process, unsigned thread, const std::string &args) {
  open('M', process, thread, 0);
  out << R"(,"name":")" << what << R"(","args":{)" << args << "}}";
}

void Trace::open(char phase, const Point &point) {
  const Track &track = point.track;
  unsigned process = (track.kind == CoreKind::Cube ? 100'000 : 200'000) + 10 * track.core;
  // Perfetto takes a thread's number to be unique among all processes.
  unsigned thread = process + 1 + static_cast<unsigned>(track.pipe);
  if (namedTracks.emplace(process, 0).second)
    describe("process_name", process, 0,
             concat(R"("name":")", track.kind, " core ", track.core, "\""));
  if (namedTracks.emplace(process, thread).second)
    describe("thread_name", process, thread, concat(R"("name":")", track.pipe, "\""));
  open(phase, process, thread, point.time);
}

void Trace::openSlice(const Point &start, uint64_t end, const Instruction &instruction) {
  std::string &label = labels[&instruction];
  if (label.empty()) {
    Origin origin = originOf(program, instruction);
    label = concat(R"(,"name":)", jsonString(origin.op), R"(,"args":{"source":)",
                   jsonString(origin.location.str()));
  }
  open('X', start);
  out << R"(,"dur":)" << microseconds(end - start.time) << label;
}

void Trace::arrow(char phase, const Point &point, uint64_t id) {
  open(phase, point);
  out << R"(,"name":"flag","cat":"sync","bp":"e","id":)" << id << "}";
}

void Trace::beginLaunch(const LaunchShape &shape, uint64_t start) {
  launch = shape;
  launchStart = start;
  stalls.assign(shape.cores() * pipeCount, 0);
  openArrows.clear();
  crossSets.clear();
}

void Trace::addEvent(const TimingEvent &event) {
  Track track = trackOf(launch, event.core, event.pipe);
  if (event.kind == Kind::Work) {
    double end = std::max(event.end, event.ownFrom);
    openSlice({track, nanoseconds(event.ownFrom)}, nanoseconds(end), *event.part->instruction);
    out << R"(,"cycles":)" << std::llround(end - event.ownFrom);
    if (uint64_t bytes = gmBytesOf(*event.part))
      out << R"(,"bytes":)" << bytes;
    out << "}}";
  } else if (event.kind == Kind::Set || event.kind == Kind::Wait) {
    addFlag(event, {track, nanoseconds(event.start)});
  } else if (event.stall == Stall::Flag || event.stall == Stall::CrossFlag ||
             event.stall == Stall::Mutex) {
    stalls[event.core * pipeCount + static_cast<size_t>(event.pipe)] = event.end - event.start;
  }
}

void Trace::addFlag(const TimingEvent &event, const Point &point) {
  const Instruction &instruction = *event.part->instruction;
  openSlice(point, point.time, instruction);
  out << R"(,"id":)" << event.part->id;
  if (event.kind == Kind::Set) {
    out << "}}";
    if (instruction.opcode == Opcode::SetFlag)
      arrow('s', point, openArrows[event.id] = ++arrows);
    else
      crossSets[event.id] = point;
    return;
  }

  double &stalled = stalls[event.core * pipeCount + static_cast<size_t>(event.pipe)];
  out << R"(,"stalled_cycles":)" << std::llround(std::exchange(stalled, 0)) << "}}";
  if (auto begun = openArrows.extract(event.link)) {
    arrow('f', point, begun.mapped());
  } else if (auto set = crossSets.find(event.link); set != crossSets.end()) {
    arrow('s', set->second, ++arrows);
    arrow('f', point, arrows);
  }
}

void Trace::endLaunch(const LaunchEnd &end) {
  open('X', 0, 0, nanoseconds(0));
  out << R"(,"name":)" << jsonString(launch.kernel->name) << R"(,"dur":)"
      << microseconds(nanoseconds(end.cycles) - nanoseconds(0)) << R"(,"args":{"cycles":)"
      << end.cycles << R"(,"blocks":)" << launch.blocks << "}}";
}

void Trace::finish() { out << "\n]}\n"; }

} // namespace foothill::profile
