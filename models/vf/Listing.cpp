#include "models/vf/Listing.h"

#include "models/Json.h"
#include "models/Suggest.h"
#include "models/vf/Pricing.h"

#include <algorithm>
#include <cmath>

namespace foothill::vf {
namespace {

using Json = nlohmann::json;

constexpr std::string_view schema = "vf-cases/1";
constexpr size_t maxNodes = 1 << 20;
constexpr unsigned maxDepth = 16;
constexpr uint64_t maxTrips = 1'000'000'000'000;

const std::vector<std::string> nodeKeys{"op",    "type",          "dst",    "src",  "mask",
                                        "merge", "mem",           "dist",   "kind", "loop",
                                        "trips", "pragma_unroll", "repeat", "body"};
const std::vector<std::string> memoryKeys{"buf", "offset", "step", "mode", "pointer"};

/// A value in the listing, and the way to it for messages.
struct Place {
  const Json &json;
  std::string path;
  const std::string &file;

  [[noreturn]] void fail(const std::string &problem) const {
    throw InputError((path.empty() ? "the listing" : path) + " " + problem, {file});
  }
  bool has(const char *key) const { return json.is_object() && json.contains(key); }
  Place operator[](const char *key) const {
    if (!has(key))
      fail(std::string("must be an object with the key '") + key + "'");
    return {json[key], path + (path.empty() ? "" : ".") + key, file};
  }
  std::vector<Place> items() const {
    if (!json.is_array())
      fail("must be a list");
    std::vector<Place> places;
    for (const Json &item : json)
      places.push_back({item, path + "[" + std::to_string(places.size()) + "]", file});
    return places;
  }
  const std::string &text() const {
    if (!json.is_string())
      fail("must be a string");
    return json.get_ref<const std::string &>();
  }
  /// Other keys may carry notes, but one that is nearly right must not be lost in silence.
  void rejectMisspelt(const std::vector<std::string> &keys) const {
    if (!json.is_object())
      return;
    for (const auto &item : json.items())
      if (std::ranges::count(keys, item.key()) == 0)
        if (std::string hint = didYouMean(item.key(), keys); !hint.empty())
          fail("has the unknown key '" + item.key() + "'" + hint);
  }
  bool isWhole() const {
    return json.is_number() && std::abs(json.get<double>()) < 0x1p53 &&
           json == std::floor(json.get<double>());
  }
  int64_t integer() const {
    if (!isWhole())
      fail("must be a whole number");
    return json;
  }
  uint64_t count(uint64_t least, uint64_t most) const {
    if (!isWhole() || json.get<double>() < least || json.get<double>() > most)
      fail("must be a whole number from " + std::to_string(least) + " to " + std::to_string(most));
    return json;
  }
};

size_t countNodes(const Block &block) {
  size_t count = block.size();
  for (const Node &node : block)
    count += countNodes(node.body);
  return count;
}

class FunctionReader {
public:
  FunctionReader(const Parameters &parameters, size_t &copiedNodes)
      : parameters(parameters), copiedNodes(copiedNodes) {}

  Block readBlock(const Place &list, unsigned depth) {
    if (depth > maxDepth)
      list.fail("is nested too deeply");
    Block block;
    for (const Place &place : list.items()) {
      place.rejectMisspelt(nodeKeys);
      if (place.has("loop"))
        readLoop(place, depth, block);
      else if (place.has("repeat"))
        readRepeat(place, depth, block);
      else if (place["op"].text() == "membar")
        block.push_back(readBarrier(place["kind"]));
      else
        readInstruction(place, block);
    }
    return block;
  }

private:
  /// Counts copies of a body against the limit on a listing's size.
  uint64_t readCopies(const Place &count, uint64_t least, const Block &body) {
    uint64_t copies = count.count(least, maxNodes);
    copiedNodes += copies * std::max<size_t>(1, countNodes(body));
    if (copiedNodes > maxNodes)
      count.fail("makes the listing longer than " + std::to_string(maxNodes) + " instructions");
    return copies;
  }

  void readLoop(const Place &place, unsigned depth, Block &block) {
    if (loopNames.size() == loopLevels)
      place.fail("is a fifth loop level, and the hardware has four");
    loopNames.push_back(place["loop"].text());
    Node loop{.kind = Node::Kind::Loop,
              .trips = place["trips"].count(0, maxTrips),
              .body = readBlock(place["body"], depth + 1)};
    loopNames.pop_back();
    unsigned factor =
        place.has("pragma_unroll") ? readCopies(place["pragma_unroll"], 1, loop.body) : 1;
    std::ranges::move(unroll(loop, loopNames.size(), factor, nextName), std::back_inserter(block));
  }

  void readRepeat(const Place &place, unsigned depth, Block &block) {
    Block body = readBlock(place["body"], depth + 1);
    for (uint64_t copies = readCopies(place["repeat"], 0, body); copies != 0; --copies)
      block.insert(block.end(), body.begin(), body.end());
  }

  static Node readBarrier(const Place &kind) {
    const std::string &name = kind.text();
    Accesses all{true, true}, loads{.loads = true}, stores{.stores = true};
    auto barrier = [](Accesses earlier, Accesses later) {
      return Node{.kind = Node::Kind::Barrier, .earlier = earlier, .later = later};
    };
    if (name == "VST_VLD")
      return barrier(stores, loads);
    if (name == "VLD_VST")
      return barrier(loads, stores);
    if (name == "VST_VST")
      return barrier(stores, stores);
    if (name != "VV_ALL")
      kind.fail("must be VST_VLD, VLD_VST, VST_VST or VV_ALL; scalar accesses are not modelled");
    return barrier(all, all);
  }

  Name readName(const Place &place) {
    const std::string &text = place.text();
    if (!text.starts_with('v') && !text.starts_with('p'))
      place.fail("must name a vector, as \"v0\" does, or a predicate, as \"p0\" does");
    auto [entry, isNew] = names.try_emplace(text, Name{text[0] == 'p', nextName});
    nextName += isNew;
    return entry->second;
  }

  InstructionTiming timingOf(const Place &op, const std::string &name, std::string type) const {
    if (size_t arrow = type.find("->"); arrow != type.npos)
      type.replace(arrow, 2, "_");
    if (const InstructionTiming *timing = findTiming(parameters, name, type))
      return *timing;
    std::vector<std::string> known;
    known.reserve(parameters.instructions.size());
    for (const auto &instruction : parameters.instructions)
      known.push_back(instruction.first);
    op.fail("is '" + name + "', for which the target has no timing" + didYouMean(name, known));
  }

  Address readAddress(const Place &memory) {
    memory.rejectMisspelt(memoryKeys);
    Address address{buffers.try_emplace(memory["buf"].text(), buffers.size()).first->second};
    address.offset = memory.has("offset") ? memory["offset"].integer() : 0;
    for (const std::string &loop : loopNames)
      address.steps.push_back(memory.has("step") && memory["step"].has(loop.c_str())
                                  ? memory["step"][loop.c_str()].integer()
                                  : 0);
    return address;
  }

  void readInstruction(const Place &place, Block &block) {
    std::string type = place.has("type") ? place["type"].text() : "";
    Node node{.timing = timingOf(place["op"], place["op"].text(), type)};
    if (place.has("src"))
      for (const Place &source : place["src"].items())
        node.sources.push_back(readName(source));
    if (place.has("mask"))
      node.sources.push_back(readName(place["mask"]));
    if (node.sources.size() > Node::maxSources)
      place.fail("has too many sources");
    if (node.timing.port == Port::Store && place.has("dst"))
      place.fail("is a store, and cannot have a 'dst'");
    if (place.has("dst"))
      node.result = readName(place["dst"]);
    if (place.has("mem") && !place.has("dist"))
      node.address = readAddress(place["mem"]);
    if (place.has("mem") && place["mem"].has("mode") && place["mem"]["mode"].text() == "post") {
      Place memory = place["mem"];
      node.pointer = memory.has("pointer") ? memory["pointer"].count(0, maxNodes)
                                           : maxNodes + ++unnamedPointers;
    }
    if (!place.has("merge") || place["merge"].json != true) {
      block.push_back(std::move(node));
      return;
    }
    // The unit zeroes inactive lanes, so a select puts the old ones back.
    Name kept = readName(place["dst"]);
    node.result = merged;
    block.push_back(std::move(node));
    block.push_back({.timing = timingOf(place["merge"], "vsel", type),
                     .result = kept,
                     .sources = {merged, kept, readName(place["mask"])}});
  }

  static constexpr Name merged{false, 0};

  const Parameters &parameters;
  size_t &copiedNodes;
  std::map<std::string, Name> names;
  std::map<std::string, uint32_t> buffers;
  std::vector<std::string> loopNames;
  uint32_t nextName = 1;
  uint32_t unnamedPointers = 0;
};

} // namespace

std::vector<Case> readListing(const Parameters &parameters, std::string_view text,
                              const std::string &file) {
  Json json = parseJson(text, file);
  Place root{json, "", file};
  if (root.has("schema") && root["schema"].text() != schema)
    root["schema"].fail("must be \"" + std::string(schema) + "\"");
  std::vector<Case> cases;
  size_t copiedNodes = 0;
  for (const Place &place : root["cases"].items())
    cases.push_back({place["id"].text(),
                     place.has("launches") ? place["launches"].count(1, maxTrips) : 1,
                     FunctionReader(parameters, copiedNodes).readBlock(place["vf"], 0)});
  return cases;
}

} // namespace foothill::vf
