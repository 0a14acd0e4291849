#include "compiler/Transforms/VF/Simplify.h"

#include "compiler/Dialect/AVE/AVE.h"
#include "compiler/Transforms/VF/Dependences.h"

#include <deque>

using namespace mlir;
using namespace mlir::hivmave;

namespace foothill::vfir {
namespace {

SmallVector<Access> storesOf(const Frame &frame, ArrayRef<Node> code) {
  SmallVector<Access> accesses = accessesOf(frame, code);
  llvm::erase_if(accesses, [](const Access &access) { return !access.isStore; });
  return accesses;
}

/// Moves what does not change in a loop to the end of `before`.
void hoistFrom(const Frame &frame, Node &loop, Code &before) {
  SmallVector<Access> stores = storesOf(frame, loop.body);
  DenseSet<Register> changing(loop.carried.begin(), loop.carried.end());
  Code body;
  for (Node &node : loop.body) {
    bool stays = node.isLoop() || node.results.empty() ||
                 llvm::any_of(node.indices, [&](Index at) { return at.counter == loop.counter; });
    forEachUse(node, [&](Register reg) { stays |= changing.contains(reg); });
    if (!stays && node.kind == Node::Kind::Load)
      stays = llvm::any_of(
          stores, [&](const Access &store) { return mayMeet(frame, store, Access(frame, node)); });
    if (stays)
      changing.insert(node.results.begin(), node.results.end());
    (stays ? body : before).push_back(std::move(node));
  }
  loop.body = std::move(body);
}

class Sharer {
public:
  explicit Sharer(Frame &frame) : frame(frame) {}

  /// What is at hand in a block.
  struct Scope {
    llvm::SmallDenseMap<uint64_t, SmallVector<const Node *, 2>> computed; ///< By first operand.
    SmallVector<Access> held; ///< The places whose contents are in registers.
  };

  void share(Code &code, Scope scope) {
    Code result;
    result.reserve(code.size());
    for (Node &node : code) {
      for (Operand &operand : node.operands)
        if (operand.reg != none)
          operand.reg = renaming[operand.reg];
      if (node.isLoop())
        visitLoop(node, scope);
      else if (node.isStore())
        visitStore(node, scope);
      if (node.kind == Node::Kind::Load)
        visitLoad(node, scope, result);
      else if (node.kind == Node::Kind::Compute || node.kind == Node::Kind::TailMask)
        add(std::move(node), scope, result);
      else
        result.push_back(std::move(node));
    }
    code = std::move(result);
  }

private:
  void forget(Scope &scope, const Access &store) {
    llvm::erase_if(scope.held, [&](const Access &held) { return mayMeet(frame, held, store); });
  }

  void visitLoop(Node &loop, Scope &scope) {
    for (const Access &store : storesOf(frame, loop.body))
      forget(scope, store);
    loops.push_back(&loop);
    share(loop.body, scope);
    loops.pop_back();
    for (Register &reg : loop.yields)
      reg = renaming[reg];
    // A constant is cheaper to make again than to keep through other nests.
    if (loops.empty())
      scope.computed.clear();
  }

  void visitStore(const Node &node, Scope &scope) {
    Access store(frame, node);
    forget(scope, store);
    scope.held.push_back(store);
  }

  void visitLoad(Node &node, Scope &scope, Code &result) {
    Access load(frame, node);
    VectorType type = frame.types[load.value];
    auto *found = llvm::find_if(scope.held, [&](const Access &held) {
      return isSamePlace(frame, held, load) && frame.lanesOf(held.value) == type.getNumElements();
    });
    if (found == scope.held.end()) {
      scope.held.push_back(load);
      if (load.reach == Reach::One)
        uniform.insert(load.value);
      return result.push_back(std::move(node));
    }
    Register value = found->value;
    if (frame.types[value] != type)
      value = add(frame.compute(node.loc, bitcastName(frame.types[value], type), {value}, type),
                  scope, result);
    if (load.reach == Reach::One && !uniform.contains(value)) {
      Register all = add(frame.uniformMask(node.loc, type.getNumElements()), scope, result);
      Builder builder(type.getContext());
      value = add(frame.compute(node.loc, VFBroadcastVectorOp::getOperationName(), {value, all},
                                type, builder.getNamedAttr("low", builder.getBoolAttr(true))),
                  scope, result);
    }
    renaming.registers[load.value] = value;
  }

  bool isAlwaysFull(const Node &mask) const {
    Index first = mask.indices[0];
    int64_t reach = first.offset + frame.lanesOf(mask.results[0]);
    if (first.counter == none)
      return !mask.end.dynamic && reach <= mask.end.factor;
    const Node &loop =
        **llvm::find_if(loops, [&](const Node *open) { return open->counter == first.counter; });
    bool endsInside = mask.end.dynamic
                          ? loop.end.dynamic == mask.end.dynamic &&
                                loop.end.factor == mask.end.factor && mask.end.multiple == 1
                          : !loop.end.dynamic && loop.end.factor <= mask.end.factor;
    return endsInside && reach <= loop.step && loop.begin.isMultipleOf(loop.step) &&
           loop.end.isMultipleOf(loop.step);
  }

  /// Whether all lanes of the result are equal.
  bool isUniform(const Node &node) const {
    if (node.kind != Node::Kind::Compute || node.is<VFPgeOp>())
      return isFullMask(node);
    if (node.is<VFBroadcastVectorOp>())
      return full.contains(node.operands[1].reg);
    bool isLanewise = node.results.size() == 1 &&
                      !node.is<ReductionOp, VFVCIOp, VFSlideOp, VFVpackOp, VFVunpackOp>();
    forEachUse(node, [&](Register reg) { isLanewise &= uniform.contains(reg); });
    return isLanewise;
  }

  /// Whether a register holds the infinity that a maximum, or else a minimum, starts from.
  bool isNeutral(Register reg, bool isForMaximum) const {
    const Node *fill = definitions.lookup(reg);
    if (!fill || !fill->is<VFBroadcastScalarOp>())
      return false;
    auto real = dyn_cast_if_present<FloatAttr>(dyn_cast<Attribute>(fill->operands[0].scalar));
    return real && real.getValue().isInfinity() && real.getValue().isNegative() == isForMaximum;
  }

  /// One instruction takes the exponential of a difference.
  void absorbDifference(Node &exponential) const {
    const Node *difference = definitions.lookup(exponential.operands[0].reg);
    if (!difference || !difference->is<VFSubOp>() ||
        !frame.types[exponential.results[0]].getElementType().isF32() ||
        difference->operands[2] != exponential.operands[1])
      return;
    exponential.name = VFExpdifOp::getOperationName();
    exponential.operands = difference->operands;
  }

  /// Adds an instruction unless its result is at hand, and gives the register that holds it.
  Register add(Node node, Scope &scope, Code &result) {
    Register own = node.results[0];
    if (node.kind == Node::Kind::TailMask && isAlwaysFull(node)) {
      node = frame.uniformMask(node.loc, frame.lanesOf(own));
      node.results = {own};
    }
    if (node.is<VFSelectOp>() && full.contains(node.operands[0].reg))
      return renaming.registers[own] = node.operands[1].reg;

    if (node.is<VFMaxOp, VFMinOp>() && full.contains(node.operands[2].reg) &&
        isNeutral(node.operands[0].reg, node.is<VFMaxOp>()))
      return renaming.registers[own] = node.operands[1].reg;
    if (node.is<VFExpOp>())
      absorbDifference(node);

    auto &peers = scope.computed[node.operands.empty() ? none : node.operands[0].reg];
    for (const Node *peer : peers)
      if (peer->operands == node.operands && frame.types[peer->results[0]] == frame.types[own] &&
          peer->attributes == node.attributes && peer->name == node.name &&
          peer->indices == node.indices && peer->end == node.end) {
        for (auto [mine, theirs] : llvm::zip(node.results, peer->results))
          renaming.registers[mine] = theirs;
        return peer->results[0];
      }
    if (isFullMask(node))
      full.insert(own);
    if (isUniform(node))
      uniform.insert(own);
    peers.push_back(&kept.emplace_back(node));
    definitions[own] = &kept.back();
    result.push_back(std::move(node));
    return own;
  }

  Frame &frame;
  Renaming renaming;
  SmallVector<const Node *> loops;
  DenseSet<Register> full, uniform;
  DenseMap<Register, const Node *> definitions; ///< Of what is computed.
  std::deque<Node> kept;
};

struct PlacedAccess {
  Access access;
  const Node *node;
  SmallVector<const Node *, 2> loops;
};

void listAccesses(const Frame &frame, const Code &code, SmallVector<const Node *, 2> &loops,
                  std::vector<PlacedAccess> &list) {
  for (const Node &node : code)
    if (node.isAccess()) {
      list.push_back({Access(frame, node), &node, loops});
    } else if (node.isLoop()) {
      loops.push_back(&node);
      listAccesses(frame, node.body, loops, list);
      loops.pop_back();
    }
}

bool isDead(const Frame &frame, ArrayRef<PlacedAccess> list, size_t position) {
  const PlacedAccess &store = list[position];
  for (const PlacedAccess &later : list.drop_front(position + 1)) {
    if (!later.access.isStore && mayMeet(frame, store.access, later.access))
      return false;
    if (later.access.isStore && later.loops == store.loops &&
        isSamePlace(frame, store.access, later.access))
      return true;
  }
  const View &view = frame.views[store.access.view];
  return view.isPrivate && llvm::none_of(list, [&](const PlacedAccess &load) {
           if (load.access.isStore || !mayShareBuffer(view, frame.views[load.access.view]))
             return false;
           return !view.isFresh || llvm::any_of(store.loops, [&](const Node *loop) {
             return llvm::is_contained(load.loops, loop) &&
                    mayMeetAcross(frame, store.access, *loop, load.access, *loop);
           });
         });
}

void markLive(const Code &code, DenseSet<Register> &live) {
  for (const Node &node : llvm::reverse(code)) {
    if (!node.isLoop()) {
      if (node.isStore() ||
          llvm::any_of(node.results, [&](Register reg) { return live.contains(reg); }))
        forEachUse(node, [&](Register reg) { live.insert(reg); });
      continue;
    }
    size_t known = 0;
    do {
      known = live.size();
      for (auto [init, inside, next, after] :
           llvm::zip(node.operands, node.carried, node.yields, node.results))
        if (live.contains(inside) || live.contains(after))
          for (Register reg : {init.reg, inside, next})
            live.insert(reg);
      markLive(node.body, live);
    } while (!node.carried.empty() && live.size() != known);
  }
}

void keepLive(Code &code, const DenseSet<Register> &live) {
  for (Node &loop : code) {
    keepLive(loop.body, live);
    for (size_t i = loop.carried.size(); i-- > 0;)
      if (!live.contains(loop.carried[i])) {
        loop.operands.erase(&loop.operands[i]);
        for (auto *list : {&loop.carried, &loop.yields, &loop.results})
          list->erase(list->begin() + i);
      }
  }
  std::erase_if(code, [&](const Node &node) {
    if (node.isLoop())
      return node.body.empty() && node.results.empty();
    return !node.results.empty() &&
           llvm::none_of(node.results, [&](Register reg) { return live.contains(reg); });
  });
}

void eraseNodes(Code &code, const DenseSet<const Node *> &nodes) {
  Code kept;
  for (Node &node : code)
    if (!nodes.contains(&node)) {
      eraseNodes(node.body, nodes);
      kept.push_back(std::move(node));
    }
  code = std::move(kept);
}

} // namespace

void hoistInvariants(const Frame &frame, Code &code) {
  if (!hasLoop(code))
    return;
  Code result;
  for (Node &node : code) {
    if (node.isLoop()) {
      hoistInvariants(frame, node.body);
      hoistFrom(frame, node, result);
    }
    result.push_back(std::move(node));
  }
  code = std::move(result);
}

void shareValues(Frame &frame, Code &code) { Sharer(frame).share(code, Sharer::Scope()); }

void dropDeadValues(Code &code) {
  DenseSet<Register> live;
  markLive(code, live);
  keepLive(code, live);
}

void dropDeadStores(const Frame &frame, Code &code) {
  SmallVector<const Node *, 2> loops;
  std::vector<PlacedAccess> list;
  listAccesses(frame, code, loops, list);
  DenseSet<const Node *> dead;
  for (auto [position, placed] : llvm::enumerate(list))
    if (placed.access.isStore && isDead(frame, list, position))
      dead.insert(placed.node);
  eraseNodes(code, dead);
  dropDeadValues(code);
}

void tidy(Frame &frame, Code &code) {
  shareValues(frame, code);
  hoistInvariants(frame, code);
  shareValues(frame, code);
  dropDeadValues(code);
}

} // namespace foothill::vfir
