// The loops of one tile op. Everything stands in the innermost loop; later passes move it out.

#include "compiler/Transforms/VF/Instructions.h"
#include "models/vf/Parameters.h"

using namespace mlir;

namespace foothill::vfir {
namespace {

/// The rows that one trip of a tree adds in pairs. Those left over by a dynamic count are added one
/// by one, so its trees are smaller.
constexpr int64_t staticTreeRows = 64, dynamicTreeRows = 8;

class NestBuilder {
public:
  NestBuilder(const TileOp &op, Version version, Frame &frame, Code &code)
      : op(op), version(version), frame(frame), loc(op.op->getLoc()),
        build(op, version.lanes, frame, code), at(op.extents.size()),
        hasLanes(!op.extents.empty() && version.loops != Loops::Elements) {}

  void elementwise() {
    auto order = llvm::to_vector(llvm::seq(op.extents.size()));
    if (version.loops == Loops::Columns && order.size() > 1)
      std::swap(order.end()[-1], order.end()[-2]);
    nest(order, none, [&](Register) {
      Register mask = tailMask();
      SmallVector<Operand> sources;
      for (const TileOp::Operand &source : ArrayRef(op.operands).drop_back())
        sources.push_back(source.scalar ? Operand(source.scalar) : Operand(load(source, mask)));
      store(version.inverts ? build.multiplyByReciprocal(sources[0].reg, sources[1].reg, mask)
                            : build.apply(sources, mask),
            mask);
      return none;
    });
  }

  void reduction() {
    SmallVector<size_t> kept, folded;
    for (auto [axis, isKept] : llvm::enumerate(op.destination().hasAxis))
      (isKept ? kept : folded).push_back(axis);
    nest(kept, none, [&](Register) {
      if (op.reducesRows())
        foldRows(folded);
      else
        foldAlongLanes(folded);
      return none;
    });
  }

private:
  /// Takes what the loop carries, or none, and gives what it carries on.
  using Body = function_ref<Register(Register)>;

  Register loop(size_t axis, Extent begin, Extent end, int64_t step, Register init, Body body) {
    Node node{.kind = Node::Kind::Loop,
              .loc = loc,
              .counter = frame.addCounter(),
              .begin = begin,
              .end = end,
              .step = step};
    at[axis] = {node.counter};
    Register inside = init == none ? none : frame.addRegister(frame.types[init]);
    Code *outer = std::exchange(build.code, &node.body);
    Register next = body(inside);
    build.code = outer;
    if (init != none) {
      node.operands = {init};
      node.carried = {inside};
      node.yields = {next};
      node.results = {frame.addRegister(frame.types[init])};
    }
    return build.add(std::move(node));
  }

  Register nest(ArrayRef<size_t> axes, Register init, Body body) {
    if (axes.empty())
      return body(init);
    int64_t step = hasLanes && axes[0] + 1 == at.size() ? version.lanes : 1;
    return loop(axes[0], {}, op.extents[axes[0]], step, init,
                [&](Register inside) { return nest(axes.drop_front(), inside, body); });
  }

  Register tailMask() {
    return hasLanes ? build.add(frame.tailMask(loc, version.lanes, at.back(), op.extents.back()))
                    : build.allLanes();
  }

  Node access(Node::Kind kind, const TileOp::Operand &operand) {
    Node node{.kind = kind, .loc = loc, .view = frame.addView(operand.view), .reach = Reach::One};
    for (auto [index, isPresent] : llvm::zip(at, operand.hasAxis))
      if (isPresent)
        node.indices.push_back(index);
    if (hasLanes && operand.hasAxis.back())
      node.reach = operand.view.dims.back().stride.factor == 1 ? Reach::Run : Reach::Strided;
    return node;
  }

  Register load(const TileOp::Operand &source, Register mask) {
    Node node = access(Node::Kind::Load, source);
    if (node.reach == Reach::Strided)
      node.operands = {mask, build.offsets(source.view.dims.back().stride.factor)};
    node.results = {frame.addRegister(build.vectorOf(source.view.element))};
    // No load repeats a bit.
    bool spreads = node.reach == Reach::One && source.view.bits() == 1;
    if (spreads)
      node.reach = Reach::Run;
    Register value = build.add(std::move(node));
    return spreads ? build.spreadBit(value) : value;
  }

  void store(Register value, Register mask) {
    const TileOp::Operand &destination = op.destination();
    Node node = access(Node::Kind::Store, destination);
    if (VectorType type = build.vectorOf(destination.view.element); frame.types[value] != type)
      value = build.add(frame.compute(loc, bitcastName(frame.types[value], type), {value}, type));
    node.operands = {mask, value};
    if (node.reach == Reach::Strided)
      node.operands.push_back(build.offsets(destination.view.dims.back().stride.factor));
    build.add(std::move(node));
  }

  void foldAlongLanes(ArrayRef<size_t> axes) {
    Register identity = build.identity();
    Register lanes = nest(axes, identity, [&](Register total) {
      Register mask = tailMask();
      Register terms = build.select(mask, load(op.operands[0], mask), identity);
      return build.apply({total, terms}, build.allLanes());
    });
    Register total = build.foldLanes(lanes);
    store(total, build.allLanes());
  }

  void foldRows(ArrayRef<size_t> axes) {
    Register mask = tailMask();
    size_t axis = axes.back();
    auto addRows = [&](Register total, int64_t count) {
      return build.apply({total, pairwise(axis, at[axis], count, mask)}, mask);
    };
    auto addRow = [&](Register total) { return addRows(total, 1); };
    Register folded = nest(axes.drop_back(), build.identity(), [&](Register total) {
      Extent rows = op.extents[axis];
      if (!version.isTree)
        return loop(axis, {}, rows, 1, total, addRow);
      int64_t size = rows.dynamic ? dynamicTreeRows : staticTreeRows;
      Extent whole = rows.roundedDown(size);
      if (whole.constant() != 0)
        total =
            loop(axis, {}, whole, size, total, [&](Register sum) { return addRows(sum, size); });
      if (whole == rows)
        return total;
      if (rows.dynamic)
        return loop(axis, whole, rows, 1, total, addRow);
      at[axis] = {none, whole.factor};
      return addRows(total, rows.factor - whole.factor);
    });
    store(folded, mask);
  }

  Register pairwise(size_t axis, Index first, int64_t count, Register mask) {
    if (count == 1) {
      at[axis] = first;
      return load(op.operands[0], mask);
    }
    Register low = pairwise(axis, first, count / 2, mask);
    Register high =
        pairwise(axis, {first.counter, first.offset + count / 2}, count - count / 2, mask);
    return build.apply({low, high}, mask);
  }

  const TileOp &op;
  Version version;
  Frame &frame;
  Location loc;
  InstructionBuilder build;
  SmallVector<Index> at; ///< On each axis.
  bool hasLanes;
};

} // namespace

void lower(const TileOp &op, Version version, Frame &frame, Code &code) {
  bool isFlat = version.loops == Loops::Flat || op.extents.size() > vf::loopLevels;
  TileOp shaped = isFlat ? op.flattened() : op;
  NestBuilder builder(shaped, version, frame, code);
  if (op.reduces)
    builder.reduction();
  else
    builder.elementwise();
}

} // namespace foothill::vfir
