#include "compiler/Dialect/Annotation/Annotation.h"
#include "compiler/Dialect/Foothill/Foothill.h"
#include "compiler/Dialect/MemRefExt/MemRefExt.h"
#include "compiler/Support/Cores.h"
#include "compiler/Support/IR.h"
#include "compiler/Transforms/Mix/Passes.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;

namespace foothill {
#define GEN_PASS_DEF_CVPIPELINING
#include "compiler/Transforms/Mix/Passes.h.inc"

namespace {

/// The buffers that an op, and all in it, reads and writes. Null stands for whatever the kernel was
/// given, since two arguments may be the same memory.
struct Accesses {
  SmallVector<Value> reads;
  SmallVector<Value> writes;
};

Value bufferOf(Value view) {
  Value root = rootOf(view);
  return isa_and_present<memref::AllocOp, memref::AllocaOp, memref_ext::AllocWorkspaceOp>(
             root.getDefiningOp())
             ? root
             : nullptr;
}

/// Nothing if the op has effects that are not on a known buffer, as synchronisation has.
std::optional<Accesses> accessesOf(Operation *outer) {
  Accesses accesses;
  bool isOpaque = contains(outer, [&](Operation *op) {
    if (isa<annotation::MarkOp>(op) || op->hasTrait<OpTrait::HasRecursiveMemoryEffects>())
      return false;
    auto declared = dyn_cast<MemoryEffectOpInterface>(op);
    if (!declared)
      return true;
    SmallVector<MemoryEffects::EffectInstance> effects;
    declared.getEffects(effects);
    for (const MemoryEffects::EffectInstance &effect : effects) {
      Value value = effect.getValue();
      if (!value || (isa<BaseMemRefType>(value.getType()) && !bufferOf(value) && !isGlobal(value)))
        return true;
      if (isa<BaseMemRefType>(value.getType()) && !isa<MemoryEffects::Allocate>(effect.getEffect()))
        (isa<MemoryEffects::Read>(effect.getEffect()) ? accesses.reads : accesses.writes)
            .push_back(bufferOf(value));
    }
    return false;
  });
  return isOpaque ? std::nullopt : std::optional(accesses);
}

struct Node {
  Operation *op;
  SmallVector<unsigned> predecessors = {};
  /// The number of hand-offs that come before it.
  unsigned stage = 0;
  bool handsOff = false;
};

/// The ops of a block, each at the earliest stage that its dependences allow.
SmallVector<Node> stageEarly(Block &block) {
  struct History {
    std::optional<unsigned> writer;
    SmallVector<unsigned> readers;
  };
  SmallVector<Node> nodes;
  DenseMap<Operation *, unsigned> positions;
  DenseMap<Value, History> histories;
  for (Operation &op : block.without_terminator()) {
    unsigned self = positions[&op] = nodes.size();
    Node node{&op};
    auto follow = [&](unsigned earlier, unsigned delay = 0) {
      if (earlier == self)
        return;
      node.predecessors.push_back(earlier);
      node.stage = std::max(node.stage, nodes[earlier].stage + delay);
    };
    op.walk([&](Operation *inner) {
      for (Value operand : inner->getOperands())
        if (Operation *maker = operand.getDefiningOp(); maker && maker->getBlock() == &block)
          follow(positions.lookup(maker));
    });
    auto isHandOff = [&](Value buffer) {
      return buffer && buffer.getParentBlock() == &block &&
             buffer.getDefiningOp<memref_ext::AllocWorkspaceOp>();
    };
    Accesses accesses = accessesOf(&op).value_or(Accesses());
    for (Value buffer : accesses.reads) {
      History &history = histories[buffer];
      if (history.writer)
        follow(*history.writer, isHandOff(buffer) ? 1 : 0);
      history.readers.push_back(self);
    }
    for (Value buffer : accesses.writes) {
      History &history = histories[buffer];
      if (history.writer)
        follow(*history.writer);
      llvm::for_each(history.readers, follow);
      history = {self, {}};
      node.handsOff |= isHandOff(buffer);
    }
    nodes.push_back(std::move(node));
  }
  return nodes;
}

/// The elements that the vector unit goes through.
int64_t vectorWorkOf(Operation *op) {
  int64_t elements = 0;
  if (isa<linalg::LinalgOp, hivm::ElementwiseOpInterface, hivm::VReduceOp>(op))
    for (Type operand : op->getOperandTypes())
      if (auto type = dyn_cast<TensorType>(operand); type && type.hasStaticShape())
        elements = std::max(elements, type.getNumElements());
  return elements;
}

/// Gives the vector work of each stage. If that of an earlier try is given, work moves to a stage
/// that has some, but less.
std::map<unsigned, int64_t> stageLate(MutableArrayRef<Node> nodes, ArrayRef<Node> earlierTry = {},
                                      std::map<unsigned, int64_t> busy = {}) {
  constexpr unsigned unneeded = std::numeric_limits<unsigned>::max();
  SmallVector<unsigned> neededAt(nodes.size(), unneeded);
  for (size_t position = nodes.size(); position-- > 0;) {
    Node &node = nodes[position];
    unsigned earliest = node.stage;
    if (!node.handsOff && neededAt[position] != unneeded)
      node.stage = neededAt[position];
    int64_t work = vectorWorkOf(node.op);
    if (!earlierTry.empty() && work != 0) {
      busy[earlierTry[position].stage] -= work;
      for (unsigned stage = node.stage; stage-- > earliest;)
        if (busy[stage] != 0 && busy[stage] < busy[node.stage])
          node.stage = stage;
    }
    busy[node.stage] += work;
    for (unsigned earlier : node.predecessors)
      neededAt[earlier] = std::min(neededAt[earlier], node.stage);
  }
  return busy;
}

/// Hand-offs are made as early as they can be, and all else as late, so that little is live.
void sortByStage(Block &block, bool balances) {
  SmallVector<Node> nodes = stageEarly(block), late = nodes;
  std::map<unsigned, int64_t> busy = stageLate(late);
  if (balances)
    stageLate(nodes, late, std::move(busy));
  else
    nodes = std::move(late);
  std::ranges::stable_sort(nodes, {}, &Node::stage);
  for (Node &node : nodes)
    node.op->moveBefore(block.getTerminator());
}

/// Puts in front of a loop one that does as many whole groups of its iterations as there are.
scf::ForOp unrollInFront(scf::ForOp loop, unsigned depth) {
  ImplicitLocOpBuilder b(loop.getLoc(), loop);
  auto constant = [&](int64_t value) -> Value {
    return b.create<arith::ConstantOp>(b.getIntegerAttr(loop.getStep().getType(), value));
  };
  Value first = loop.getLowerBound();
  Value span = b.createOrFold<arith::SubIOp>(
      b.createOrFold<arith::MaxSIOp>(loop.getUpperBound(), first), first);
  Value trips = b.createOrFold<arith::CeilDivSIOp>(span, loop.getStep());
  Value stride = b.createOrFold<arith::MulIOp>(loop.getStep(), constant(depth));
  Value groups = b.createOrFold<arith::DivSIOp>(trips, constant(depth));
  Value end = b.createOrFold<arith::AddIOp>(first, b.createOrFold<arith::MulIOp>(groups, stride));
  auto grouped = b.create<scf::ForOp>(
      first, end, stride, loop.getInitArgs(),
      [&](OpBuilder &inner, Location, Value position, ValueRange initial) {
        b.setInsertionPointToEnd(inner.getInsertionBlock());
        SmallVector<Value> carried = initial;
        for (unsigned copy = 0; copy < depth; ++copy) {
          IRMapping mapping;
          mapping.map(loop.getInductionVar(),
                      b.createOrFold<arith::AddIOp>(
                          position, b.createOrFold<arith::MulIOp>(loop.getStep(), constant(copy))));
          mapping.map(loop.getRegionIterArgs(), carried);
          for (Operation &op : loop.getBody()->without_terminator())
            b.clone(op, mapping);
          carried = llvm::map_to_vector(
              loop.getYieldedValues(), [&](Value value) { return mapping.lookupOrDefault(value); });
        }
        b.create<scf::YieldOp>(carried);
      });
  grouped->setAttr("foothill.unrolled", b.getUnitAttr());
  loop.setLowerBound(end);
  loop.getInitArgsMutable().assign(grouped.getResults());
  return grouped;
}

/// Of nested loops that hand data off, the innermost.
bool isWorthPipelining(scf::ForOp loop) {
  auto handsOff = [](Operation *op) {
    auto candidate = dyn_cast<scf::ForOp>(op);
    return candidate && !candidate.getBody()->getOps<memref_ext::AllocWorkspaceOp>().empty();
  };
  return handsOff(loop) && accessesOf(loop) && contains(loop, llvm::IsaPred<hivm::MmadL1Op>) &&
         llvm::all_of(loop.getBody()->getOps<memref_ext::AllocWorkspaceOp>(),
                      [](auto workspace) { return workspace.getOffset().empty(); }) &&
         !contains(loop, [&](Operation *op) { return op != loop && handsOff(op); });
}

struct CVPipelining : impl::CVPipeliningBase<CVPipelining> {
  using CVPipeliningBase::CVPipeliningBase;

  void runOnOperation() override {
    SmallVector<scf::ForOp> loops;
    getOperation().walk([&](scf::ForOp loop) {
      if (depth > 1 && isWorthPipelining(loop))
        loops.push_back(loop);
    });
    for (scf::ForOp loop : loops)
      for (unsigned group = depth; group > 1; group /= 2)
        sortByStage(*unrollInFront(loop, group).getBody(), balances);
    if (!loops.empty())
      dropDeadCode(getOperation());
  }
};

} // namespace
} // namespace foothill
