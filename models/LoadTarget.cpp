// The schema of a target file.
#include "models/CostParameters.h"
#include "models/SettingsReader.h"
#include "models/Target.h"
#include "models/vf/Parameters.h"

#include <sstream>

namespace foothill {
namespace {

constexpr uint64_t kib = 1024;
constexpr unsigned maxCores = 1024;

/// Calls `visit(value, prefix + name)` for each value of an enumeration.
template <NamedEnum E, typename Visit>
void forEachKey(const std::string &prefix, Visit visit) {
  for (size_t i = 0; i < enumCount<E>; ++i)
    visit(static_cast<E>(i), prefix + std::string(enumNames(E{})[i]));
}

VectorTypes readVectorTypes(SettingsReader &reader, const std::string &section) {
  VectorTypes types;
  forEachKey<Function>(section + "elementwise.", [&](Function function, const std::string &key) {
    if (function != Function::Convert)
      types[Opcode::Elementwise][function] = reader.set<DType>(key);
  });
  for (Opcode opcode : {Opcode::Reduce, Opcode::Scan})
    for (Function function : {Function::Add, Function::Mul, Function::Min, Function::Max,
                              Function::And, Function::Or, Function::Xor})
      types[opcode][function] = reader.set<DType>(section + std::string(nameOf(opcode)) + "." +
                                                  std::string(nameOf(function)));
  for (Opcode opcode : {Opcode::Sort, Opcode::Gather, Opcode::Arange})
    types[opcode][Function::Copy] = reader.set<DType>(section + std::string(nameOf(opcode)));
  return types;
}

Capabilities readCapabilities(SettingsReader &reader) {
  Capabilities can;
  can.pipes[CoreKind::Host].insert(Pipe::S);
  for (CoreKind core : {CoreKind::Cube, CoreKind::Vector}) {
    std::string kind(nameOf(core));
    can.pipes[core] = reader.set<Pipe>("pipes." + kind);
    forEachKey<Pipe>("flags." + kind + ".", [&](Pipe from, const std::string &key) {
      can.flags[core][from] = reader.set<Pipe>(key);
    });
  }
  forEachKey<Space>("paths.", [&](Space from, const std::string &key) {
    can.paths[from] = reader.set<Space>(key);
    forEachKey<Space>("", [&](Space to, const std::string &name) {
      if (can.paths[from].contains(to) && !pipeBetween(from, to))
        reader.fail(key, "names " + name + ", but no pipe joins the two");
    });
  });
  can.native = readVectorTypes(reader, "native.");
  can.emulated = readVectorTypes(reader, "emulated.");
  forEachKey<DType>("native.convert.", [&](DType from, const std::string &key) {
    can.conversions[from] = reader.set<DType>(key);
    forEachKey<DType>("", [&](DType to, const std::string &) {
      if (can.conversions[from].contains(to))
        can.native[Opcode::Elementwise][Function::Convert].insert(from);
    });
  });
  can.roundsToOdd = reader.set<DType>("native.convert.f32_to_odd");
  forEachKey<DType>("cube.accumulator.", [&](DType input, const std::string &key) {
    can.cubeAccumulators[input] = reader.choice<DType>(key);
  });
  return can;
}

/// For a feature that a chip need not have.
bool isGiven(const SettingsReader &reader, const std::string &key) {
  return !reader.keysUnder(key).empty();
}

SyncRules readSyncRules(SettingsReader &reader) {
  SyncRules rules;
  rules.flagIds = reader.integer("sync.flag_ids", 1, 16);
  rules.crossFlagIds = reader.powerOfTwo("sync.cross_flag_ids", 64);
  rules.crossFlagLimit = reader.integer("sync.cross_flag_limit", 1, 255);
  rules.crossWaitStopsIssue = reader.boolean("sync.cross_wait_stops_issue");
  if (isGiven(reader, "sync.paired_flags"))
    rules.hasPairedFlags = reader.boolean("sync.paired_flags");
  if (isGiven(reader, "sync.mutex_ids"))
    rules.mutexIds = reader.integer("sync.mutex_ids", 0, 256);
  EnumSet<Pipe> ordered = reader.set<Pipe>("sync.orders_itself");
  for (unsigned pipe = 0; pipe < pipeCount; ++pipe)
    rules.ordersItself[pipe] = ordered.contains(static_cast<Pipe>(pipe));
  return rules;
}

vf::Parameters readVfParameters(SettingsReader &reader) {
  constexpr int maxLatency = 60;
  vf::Parameters parameters;
#define VF(field, key, least, most) parameters.field = reader.integer("vf." key, least, most);
#include "models/vf/Parameters.def"
  for (const std::string &name : reader.keysUnder("vf.instructions.")) {
    std::string key = "vf.instructions." + name, word;
    std::istringstream row(reader.text(key));
    int latency = 0, interval = 0;
    row >> word >> latency >> interval;
    std::optional<vf::Port> port = parseEnum<vf::Port>(word);
    if (!port || row >> word || std::min(latency, interval) < 1 ||
        std::max(latency, interval) > maxLatency)
      reader.fail(key, "must give a port, then a latency and an interval from 1 to " +
                           std::to_string(maxLatency) + ", as \"add 7 1\" does");
    parameters.instructions[name] = {*port, latency, interval};
  }
  return parameters;
}

CostParameters readCosts(SettingsReader &reader, bool registerBased) {
  CostParameters costs;
#define COST(field, key, least, most) costs.field = reader.number(key, least, most);
#include "models/CostParameters.def"
  costs.banks.groups = reader.powerOfTwo("banks.groups", 64);
  costs.banks.readsPerGroup = reader.integer("banks.reads_per_group", 1, 64);
  costs.banks.accessesPerGroup = reader.integer("banks.accesses_per_group", 1, 64);
  costs.banks.spanBytes = reader.integer("banks.span_kib", 0, 16 * kib) * kib;
  costs.queueDepth = reader.integer("scalar.queue_depth", 1, kib);
  costs.requestBytes = reader.powerOfTwo("dma.request_bytes", 64 * kib);
  costs.l2Ways = reader.integer("l2_ways", 1, kib * kib);
  costs.l2FillBytes = reader.powerOfTwo("l2_fill_bytes", 8 * kib);
  if (registerBased || !reader.keysUnder("vf.").empty())
    costs.vf = std::make_shared<vf::Parameters>(readVfParameters(reader));
  return costs;
}

Target readTarget(const Settings &settings) {
  SettingsReader reader(settings);
  Target target;
  target.name = reader.text("name");
  if (target.name.empty() && settings.contains("name"))
    reader.fail("name", "is empty; leave it out to take the file's name");
  target.clockMHz = reader.integer("clock_mhz", 1, 100'000);
  target.cubeCores = reader.integer("cube_cores", 1, maxCores);
  target.vectorCores = reader.integer("vector_cores", 1, maxCores);
  target.l2Bytes = reader.integer("l2_mib", 1, 4 * kib) * kib * kib;
  target.scalarCacheLineBytes = reader.powerOfTwo("scalar.cache_line_bytes", kib);
  target.registerBased = reader.boolean("register_based");
  if (isGiven(reader, "warp_threads"))
    target.warpThreads = reader.integer("warp_threads", 0, kib);
  target.sync = readSyncRules(reader);
  forEachKey<Space>("memory.", [&](Space space, const std::string &key) {
    MemorySpec &memory = target.memories[static_cast<size_t>(space)];
    if (space == Space::GM)
      memory.bytes = reader.integer("memory_gib", 1, 4 * kib) * kib * kib * kib;
    else if (isOnChip(space))
      memory = {reader.integer(key + ".kib", 1, 16 * kib) * kib,
                static_cast<unsigned>(reader.powerOfTwo(key + ".alignment", kib))};
  });
  target.capabilities = std::make_shared<Capabilities>(readCapabilities(reader));
  target.costs = std::make_shared<CostParameters>(readCosts(reader, target.registerBased));
  reader.finish();
  if (target.vectorCores != target.cubeCores && target.vectorCores != 2 * target.cubeCores) {
    bool cubeIsOwn = settings.at("cube_cores").location.file == settings.at("name").location.file;
    reader.fail(cubeIsOwn ? "cube_cores" : "vector_cores",
                "must leave one or two vector cores for each cube core, and there are " +
                    std::to_string(target.vectorCores) + " for " +
                    std::to_string(target.cubeCores));
  }
  return target;
}

} // namespace

Target loadTarget(const std::string &nameOrPath) { return readTarget(readSettings(nameOrPath)); }

std::string describeTarget(const std::string &nameOrPath) {
  Settings settings = readSettings(nameOrPath);
  readTarget(settings);
  return printSettings(settings);
}

} // namespace foothill
