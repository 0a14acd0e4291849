#include "compiler/Transforms/VF/Commute.h"

#include "compiler/Dialect/HIVM/HIVM.h"
#include "compiler/Support/Shaped.h"

#include "llvm/Support/FormatVariadic.h"

using namespace mlir;

namespace foothill::vfir {
namespace {

/// An elementwise op whose first source is a whole tile.
Value sourceOf(const TileOp &op) { return op.op->getOperand(0); }
Value resultOf(const TileOp &op) { return op.destination().view.memref; }

bool isPlain(const TileOp &op) {
  return !op.reduces && !op.operands[0].scalar &&
         op.operands[0].hasAxis == op.destination().hasAxis &&
         isa<FloatType>(op.operands[0].view.element) &&
         isa<FloatType>(op.destination().view.element);
}

bool isScale(const TileOp &op) {
  return op.function == Function::Mul && isPlain(op) && op.operands[1].scalar;
}

bool isCast(const TileOp &op) {
  return op.function == Function::Convert && isPlain(op) &&
         op.operands[0].view.element != op.destination().view.element;
}

bool isWrittenIn(const View &view, ArrayRef<TileOp> ops) {
  return llvm::any_of(
      ops, [&](const TileOp &op) { return mayShareBuffer(view, op.destination().view); });
}

/// A buffer of the view's shape, with its axes of extent 1. Null if its size has no bound.
Value allocateLike(OpBuilder &b, Location loc, const View &view, Type element) {
  SmallVector<int64_t> shape(view.isUnit.size(), 1);
  for (const View::Dim &dim : view.dims) {
    if (!dim.bound)
      return nullptr;
    shape[dim.axis] = *dim.bound;
  }
  auto type = cast<MemRefType>(view.memref.getType());
  Value buffer =
      b.create<memref::AllocOp>(loc, hivm::withSpace(MemRefType::get(shape, element), Space::UB));
  if (type.hasStaticShape())
    return buffer;
  return b.create<memref::SubViewOp>(
      loc, buffer, SmallVector<OpFoldResult>(shape.size(), b.getIndexAttr(0)),
      sizesOf(b, view.memref), SmallVector<OpFoldResult>(shape.size(), b.getIndexAttr(1)));
}

Operation *cloneOnto(OpBuilder &b, const TileOp &op, Value source, Value destination) {
  Operation *copy = b.clone(*op.op);
  copy->setOperand(0, source);
  cast<DestinationStyleOpInterface>(copy).getDpsInitsMutable().assign(destination);
  return copy;
}

class Commuter {
public:
  Commuter(Search &search, ArrayRef<Operation *> ops, BufferFlow &flow)
      : search(search), target(*search.target), flow(flow), ops(ops),
        run(Run::read(ops, flow, target)) {}

  void commuteAll() {
    for (size_t position = 0; position < ops.size(); ++position) {
      const TileOp &op = run.ops[position];
      if (op.reduces
              ? llvm::is_contained({Function::Min, Function::Max, Function::Add}, op.function)
              : isCast(op))
        position += commute(position);
    }
  }

private:
  /// Tries to exchange an op with the one that wrote its source, which stays for any other users.
  bool commute(size_t position) {
    const TileOp &second = run.ops[position];
    size_t writer = position;
    while (writer > 0 && !isWrittenIn(second.operands[0].view, run.ops[writer - 1]))
      --writer;
    if (writer-- == 0)
      return false;
    const TileOp &first = run.ops[writer];
    if (isWrittenIn(first.operands[0].view, ArrayRef(run.ops).slice(writer, position + 1 - writer)))
      return false;
    const TileOp &reduction = second.reduces ? second : first,
                 &other = second.reduces ? first : second;
    bool isExtreme = reduction.function == Function::Min || reduction.function == Function::Max;
    Value passed = resultOf(first);
    if (auto expand = passed.getDefiningOp<memref::ExpandShapeOp>();
        expand && !second.reduces && passed != sourceOf(second))
      passed = expand.getSrc();
    if (passed != sourceOf(second) || !reduction.reduces ||
        !(isCast(other) ? isExtreme || reduction.function == Function::Add
                        : isScale(other) && isExtreme))
      return false;

    std::string moved = llvm::formatv("the {0} {1} it", isCast(other) ? "cast" : "scale",
                                      second.reduces ? "after" : "before");
    Contest contest(search, reduction.op->getLoc(),
                    llvm::formatv("order around the {0}", reduction.function == Function::Add
                                                              ? "sum"
                                                              : nameOf(reduction.function)));
    Type element =
        second.reduces ? first.operands[0].view.element : second.destination().view.element;
    if (!target.hasVectorOp(Opcode::Reduce, reduction.function, *hivm::dtypeOf(element)))
      return false;
    std::string objection =
        isCast(other) ? (isExtreme ? "" : objectToSum(reduction, element)) : objectToScale(other);
    if (objection.empty() || search.explain)
      contest.enter("as written", chooseVersions(search, run, false).second);
    if (!objection.empty()) {
      contest.drop(moved, objection);
      return false;
    }
    return tryExchanged(first, position, contest, moved);
  }

  static std::string objectToScale(const TileOp &scale) {
    auto factor = dyn_cast_if_present<FloatAttr>(dyn_cast<Attribute>(scale.operands[1].scalar));
    bool keepsOrder =
        factor && factor.getValue().isFiniteNonZero() && !factor.getValue().isNegative();
    return keepsOrder ? "" : "it is not known to be positive and finite";
  }

  /// A sum that comes to run in a narrower type rounds to it at each term; else one rounding moves.
  std::string objectToSum(const TileOp &sum, Type element) const {
    unsigned before = cast<FloatType>(sum.destination().view.element).getFPMantissaWidth();
    unsigned after = cast<FloatType>(element).getFPMantissaWidth();
    double roundings = 1;
    for (auto [extent, isKept] : llvm::zip(sum.extents, sum.destination().hasAxis))
      if (after < before && !isKept)
        roundings *= double(run.limits.bound(extent).value_or(INT32_MAX));
    return search.objectTo(std::ldexp(roundings, -static_cast<int>(std::min(before, after))));
  }

  bool tryExchanged(const TileOp &first, size_t position, Contest &contest, StringRef description) {
    const TileOp &second = run.ops[position];
    OpBuilder b(second.op);
    Location loc = second.op->getLoc();
    const View &like = second.reduces ? second.destination().view : first.operands[0].view;
    Value between = allocateLike(b, loc, like,
                                 second.reduces ? first.operands[0].view.element
                                                : second.destination().view.element);
    Value result = resultOf(second);
    if (!second.reduces && resultOf(first) != sourceOf(second)) {
      const SmallVector<bool, 4> &isUnit = first.destination().view.isUnit;
      if (llvm::count(isUnit, false) != cast<MemRefType>(result.getType()).getRank())
        return false;
      result = insertUnitAxes(b, loc, result, isUnit);
    }
    if (!between)
      return false;
    Operation *added[] = {cloneOnto(b, second, sourceOf(first), between),
                          cloneOnto(b, first, between, result)};

    SmallVector<Operation *> changed = ops;
    changed[position] = added[1];
    changed.insert(changed.begin() + position, added[0]);
    ViewReader views(flow);
    bool wins =
        llvm::all_of(added,
                     [&](Operation *op) { return readTileOp(op, views, target).has_value(); }) &&
        contest.enter(
            description,
            chooseVersions(search, Run::read(changed, flow, target, second.op), false).second);
    if (!wins) {
      llvm::for_each(added, std::mem_fn(&Operation::erase));
      return false;
    }
    second.op->erase();
    ops = std::move(changed);
    run = Run::read(ops, flow, target);
    return true;
  }

  Search &search;
  const Target &target;
  BufferFlow &flow;
  SmallVector<Operation *> ops;
  Run run;
};

} // namespace

void commuteWithReductions(Search &search, ArrayRef<Operation *> ops, BufferFlow &flow) {
  if (llvm::any_of(ops, llvm::IsaPred<hivm::VReduceOp>))
    Commuter(search, ops, flow).commuteAll();
}

} // namespace foothill::vfir
