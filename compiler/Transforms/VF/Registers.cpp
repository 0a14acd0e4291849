#include "compiler/Transforms/VF/Registers.h"

#include "compiler/Transforms/VF/Dependences.h"

using namespace mlir;

namespace foothill::vfir {
namespace {

/// When each register is live, in positions of the code as it is listed.
class Lifetimes {
public:
  struct Span {
    unsigned first = 0, last = 0;
    unsigned uses = 0;
  };

  explicit Lifetimes(const Code &code) { visit(code); }

  llvm::MapVector<Register, Span> spans;
  unsigned position = 0;

private:
  struct OpenLoop {
    unsigned first;
    SmallVector<Register> outsiders;
  };

  void use(Register reg) {
    Span &span = spans[reg];
    span.last = position;
    ++span.uses;
    auto *outermost =
        llvm::find_if(loops, [&](const OpenLoop &loop) { return loop.first > span.first; });
    if (outermost != loops.end())
      outermost->outsiders.push_back(reg);
  }

  void visit(const Code &code) {
    for (const Node &node : code) {
      ++position;
      for (const Operand &operand : node.operands)
        if (operand.reg != none)
          use(operand.reg);
      if (node.isLoop())
        visitLoop(node);
      for (Register reg : node.results)
        spans[reg] = {position, position + 1};
    }
  }

  void visitLoop(const Node &loop) {
    loops.push_back({position});
    for (Register reg : loop.carried)
      spans[reg] = {position, position + 1};
    visit(loop.body);
    ++position;
    for (Register reg : loop.yields)
      use(reg);
    for (Register reg : loops.pop_back_val().outsiders)
      spans[reg].last = position;
  }

  SmallVector<OpenLoop> loops;
};

bool isFence(const Node &node) { return node.isLoop() || node.kind == Node::Kind::Barrier; }

/// `remaining` counts the uses that each register has yet to see.
void orderStretch(MutableArrayRef<Node> stretch, DenseMap<Register, unsigned> &remaining) {
  DenseSet<Register> own, missing;
  for (const Node &node : stretch)
    own.insert(node.results.begin(), node.results.end());
  missing = own;
  for (Node *next = stretch.begin(); next != stretch.end(); ++next) {
    Node *best = nullptr;
    int leastGrowth = 0;
    for (Node *node = next; node != stretch.end(); ++node) {
      bool isReady = true;
      int growth = static_cast<int>(node->results.size());
      forEachUse(*node, [&](Register reg) {
        isReady &= !missing.contains(reg);
        growth -= own.contains(reg) && remaining[reg] == 1;
      });
      if (isReady && (!best || growth < leastGrowth))
        std::tie(best, leastGrowth) = std::pair(node, growth);
    }
    std::rotate(next, best, best + 1);
    forEachUse(*next, [&](Register reg) { --remaining[reg]; });
    for (Register reg : next->results)
      missing.erase(reg);
  }
}

void orderBlock(Code &code, DenseMap<Register, unsigned> &remaining) {
  for (auto first = code.begin(); first != code.end();) {
    auto fence = std::find_if(first, code.end(), isFence);
    orderStretch({&*first, size_t(fence - first)}, remaining);
    if (fence == code.end())
      return;
    orderBlock(fence->body, remaining);
    first = fence + 1;
  }
}

/// Gives each use of the sources a copy just before it, which the next few uses share.
void copyToUses(Frame &frame, Code &code, const DenseMap<Register, Node> &sources) {
  constexpr size_t sharedFor = 8;
  DenseMap<Register, size_t> latest;
  Code result;
  for (Node &node : code) {
    if (!node.results.empty() && sources.contains(node.results[0]))
      continue;
    for (Operand &operand : node.operands) {
      auto source = operand.reg == none ? sources.end() : sources.find(operand.reg);
      if (source == sources.end())
        continue;
      auto [copy, isNew] = latest.try_emplace(operand.reg);
      if (isNew || copy->second + sharedFor < result.size()) {
        copy->second = result.size();
        result.emplace_back(source->second).results = {frame.addRegister(frame.types[operand.reg])};
      }
      operand.reg = result[copy->second].results[0];
    }
    if (node.isLoop())
      latest.clear();
    copyToUses(frame, node.body, sources);
    result.push_back(std::move(node));
  }
  code = std::move(result);
}

} // namespace

Pressure pressureOf(const Frame &frame, const Code &code) {
  Lifetimes lifetimes(code);
  std::vector<std::array<int, 2>> changes(lifetimes.position + 2);
  for (auto [reg, span] : lifetimes.spans) {
    ++changes[span.first][frame.isPredicate(reg)];
    --changes[span.last][frame.isPredicate(reg)];
  }
  Pressure live, most;
  for (auto [vectors, predicates] : changes) {
    most.vectors = std::max(most.vectors, live.vectors += vectors);
    most.predicates = std::max(most.predicates, live.predicates += predicates);
  }
  return most;
}

void orderFrugally(Code &code) {
  DenseMap<Register, unsigned> remaining;
  forEachNode(code,
              [&](const Node &node) { forEachUse(node, [&](Register reg) { ++remaining[reg]; }); });
  orderBlock(code, remaining);
}

void rematerialize(Frame &frame, Code &code) {
  SmallVector<Access> accesses = accessesOf(frame, code);
  DenseSet<Register> yielded;
  forEachNode(code,
              [&](const Node &node) { yielded.insert(node.yields.begin(), node.yields.end()); });
  std::vector<Node> cheap;
  forEachNode(code, [&](const Node &node) {
    bool isCheap = !node.isLoop() && node.results.size() == 1 && !yielded.contains(node.results[0]);
    forEachUse(node, [&](Register) { isCheap = false; });
    if (isCheap && node.isAccess())
      isCheap = llvm::none_of(accesses, [&](const Access &other) {
        return other.isStore && mayShareBuffer(frame.views[other.view], frame.views[node.view]);
      });
    if (isCheap)
      cheap.push_back(node);
  });
  // Those that are held longest for each use go first.
  Lifetimes lifetimes(code);
  auto idleness = [&](const Node &node) {
    Lifetimes::Span span = lifetimes.spans[node.results[0]];
    return (span.last - span.first) / std::max(1u, span.uses);
  };
  llvm::stable_sort(cheap, [&](const Node &a, const Node &b) { return idleness(a) > idleness(b); });

  for (Pressure pressure; !(pressure = pressureOf(frame, code)).fits();) {
    int excess[] = {int(pressure.vectors) - int(vectorRegisterCount),
                    int(pressure.predicates) - int(predicateRegisterCount)};
    DenseMap<Register, Node> sources;
    std::erase_if(cheap, [&](const Node &node) {
      return excess[frame.isPredicate(node.results[0])]-- > 0 &&
             sources.try_emplace(node.results[0], node).second;
    });
    if (sources.empty())
      return;
    copyToUses(frame, code, sources);
  }
}

} // namespace foothill::vfir
