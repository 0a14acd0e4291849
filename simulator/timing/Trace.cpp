#include "simulator/timing/Trace.h"

#include <charconv>
#include <nlohmann/json.hpp>
#include <ostream>

namespace foothill {
namespace {

std::string jsonString(std::string_view text) {
  return nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

} // namespace

Trace::Trace(std::ostream &out, const Program &program, unsigned clockMHz)
    : out(out), program(program), clockMHz(clockMHz) {
  out << R"({"displayTimeUnit":"ns","traceEvents":[)";
  name("process_name", 0, 0, "launches (simulated)");
}

void Trace::microseconds(double cycles) {
  char digits[64];
  auto end =
      std::to_chars(digits, std::end(digits), cycles / clockMHz, std::chars_format::fixed, 3);
  out.write(digits, end.ptr - digits);
}

void Trace::open(const char *phase, unsigned process, unsigned thread, double time) {
  out << (isEmpty ? "\n" : ",\n") << R"({"ph":")" << phase << R"(","pid":)" << process
      << R"(,"tid":)" << thread << R"(,"ts":)";
  microseconds(launchStart + time);
  isEmpty = false;
}

void Trace::name(const char *what, unsigned process, unsigned thread, std::string_view text) {
  open("M", process, thread, 0);
  out << R"(,"name":")" << what << R"(","args":{"name":)" << jsonString(text) << "}}";
}

void Trace::open(const char *phase, const Track &track, double time) {
  unsigned process = (track.kind == CoreKind::Cube ? 10'000 : 20'000) + track.core;
  unsigned thread = 1 + static_cast<unsigned>(track.pipe);
  if (namedTracks.emplace(process, 0).second)
    name("process_name", process, 0,
         std::string(nameOf(track.kind)) + " core " + std::to_string(track.core));
  if (namedTracks.emplace(process, thread).second)
    name("thread_name", process, thread, nameOf(track.pipe));
  open(phase, process, thread, time);
}

void Trace::endLaunch(const std::string &kernel, double cycles) {
  open("X", 0, 0, 0);
  out << R"(,"name":)" << jsonString(kernel) << R"(,"dur":)";
  microseconds(cycles);
  out << "}";
}

void Trace::slice(const Track &track, const TimedInstruction &part, double start, double end) {
  // Viewers drop slices that overlap, so both ends are rounded to the same nanoseconds.
  auto rounded = [&](double time) {
    return std::round((launchStart + time) * 1000 / clockMHz) * clockMHz / 1000 - launchStart;
  };
  const Instruction &instruction = *part.instruction;
  const Origin *origin =
      instruction.origin < program.origins.size() ? &program.origins[instruction.origin] : nullptr;
  open("X", track, rounded(start));
  out << R"(,"dur":)";
  microseconds(rounded(end) - rounded(start));
  out << R"(,"name":)" << jsonString(origin ? origin->op : nameOf(instruction.opcode))
      << R"(,"args":{"cycles":)" << std::llround(end - start);
  if (origin)
    out << R"(,"source":)" << jsonString(origin->location.str());
  if (part.kind == TimedInstruction::Kind::Read || part.kind == TimedInstruction::Kind::Write)
    out << R"(,"bytes":)" << part.gm.bytes();
  if (unitOf(instruction.opcode) == Unit::Sync && instruction.opcode != Opcode::Barrier)
    out << R"(,"id":)" << part.id;
  out << "}}";
}

uint64_t Trace::beginArrow(const Track &track, double time) {
  open("s", track, time);
  out << R"(,"name":"flag","cat":"sync","id":)" << ++arrows << "}";
  return arrows;
}

void Trace::endArrow(const Track &track, double time, uint64_t arrow) {
  open("f", track, time);
  out << R"(,"name":"flag","cat":"sync","bp":"e","id":)" << arrow << "}";
}

void Trace::finish() { out << "\n]}\n"; }

} // namespace foothill
