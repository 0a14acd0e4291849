// Reductions: how they accumulate, and how far another order could move them.
#include "compiler/Reference/Sums.h"

#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace foothill::arrays;

namespace foothill::reference {

Type accumulatorOf(Type type) { return type.isF64() ? type : Float32Type::get(type.getContext()); }

Value perturbSum(Builder &b, Noise &noise, Value sum, Wide roundings, Value start) {
  auto type = cast<FloatType>(start.getType());
  Wide amount = roundings * unitRoundoff(accumulatorOf(type)) +
                Wide(b, start).apply("abs") * unitRoundoff(type);
  return convert(b, noise.shiftAndRound(b, Wide(b, sum).value, amount.value, type), type);
}

void release(Builder &b, ValueRange buffers) {
  for (Value buffer : buffers)
    if (buffer)
      b.create<memref::DeallocOp>(buffer);
}

namespace {

/// The float sum or product through which an output accumulates, or null.
Operation *combinerOf(linalg::LinalgOp op, OpOperand &output) {
  BlockArgument total = op.getMatchingBlockArgument(&output);
  // `getMatchingYieldValue` takes only ops on tensors.
  Operation *yield = op.getBlock()->getTerminator();
  Operation *combiner =
      yield->getOperand(output.getOperandNumber() - op.getNumDpsInputs()).getDefiningOp();
  bool accumulates = isa_and_present<arith::AddFOp, arith::MulFOp>(combiner) && total.hasOneUse() &&
                     *total.user_begin() == combiner && combiner->hasOneUse();
  return accumulates ? combiner : nullptr;
}

/// One output of a reduction. A perturbed sum also adds up the sizes of its terms, the squares
/// of its partial sums, and the terms once more in f64.
struct Accumulator {
  Operation *combiner = nullptr;
  Value output, total, sizes, squares, exact;
};

void finish(Builder &b, const Accumulator &sum, Value terms, Noise *noise) {
  Values inputs = {sum.total};
  if (sum.sizes)
    inputs.append({sum.sizes, sum.squares, sum.exact});
  mapInto(b, inputs, sum.output, [&](ValueRange in) {
    if (!sum.sizes)
      return Values{convert(b, in[0], in.back().getType())};
    // A tree rounds each term once for each level. A chain rounds each partial sum, at random.
    Wide levels = (Wide(b, terms) + 1).apply("log2") + 1;
    Wide roundings = levels * Wide(b, in[1]) * 0.5 + Wide(b, in[2]).apply("sqrt") * 1.5;
    // The roundings of a chain can lean one way, and carry it further from a tree than that.
    Value centre = noise->either(b, Wide(b, in[0]).value, in[3]);
    return Values{perturbSum(b, *noise, centre, roundings, in.back())};
  });
  release(b, inputs);
}

void widen(linalg::LinalgOp op, Noise *noise) {
  Builder b(op.getLoc(), op);
  SmallVector<Accumulator> accumulators;
  Values outputs;
  auto maps = llvm::to_vector(ArrayRef(op.getIndexingMapsArray()).take_front(op.getNumDpsInputs()));
  for (OpOperand &operand : op.getDpsInitsMutable()) {
    Accumulator &sum =
        accumulators.emplace_back(combinerOf(op, operand), operand.get(), operand.get());
    if (sum.combiner) {
      Extents extents = extentsOf(b, sum.output);
      Type type = noise ? accumulatorOf(getElementTypeOrSelf(sum.output)) : b.getF64Type();
      sum.total = mapInto(b, sum.output, newBuffer(b, extents, type),
                          [&](ValueRange in) { return Values{convert(b, in[0], type)}; });
      for (Value *tally : {&sum.sizes, &sum.squares})
        if (noise && isa<arith::AddFOp>(sum.combiner))
          *tally = fill(b, newBuffer(b, extents, b.getF64Type()), Wide(b, 0.0).value);
      if (sum.sizes)
        sum.exact = mapInto(b, sum.output, newBuffer(b, extents, b.getF64Type()),
                            [&](ValueRange in) { return Values{Wide(b, in[0]).value}; });
    }
    for (Value buffer : {sum.total, sum.sizes, sum.squares, sum.exact})
      if (buffer) {
        outputs.push_back(buffer);
        maps.push_back(op.getMatchingIndexingMap(&operand));
      }
  }

  makeGeneric(b, op.getDpsInputs(), outputs, maps, [&](ValueRange elements) {
    Block *body = op.getBlock();
    IRMapping mapping;
    ValueRange rest = elements;
    for (auto [index, argument] : llvm::enumerate(body->getArguments())) {
      int64_t output = static_cast<int64_t>(index) - op.getNumDpsInputs();
      mapping.map(argument, rest[0]);
      rest = rest.drop_front(output >= 0 && accumulators[output].sizes ? 4 : 1);
    }
    for (Operation &scalar : body->without_terminator())
      if (!llvm::is_contained(llvm::map_range(accumulators, std::mem_fn(&Accumulator::combiner)),
                              &scalar))
        b.clone(scalar, mapping);

    Values next;
    ValueRange old = elements.drop_front(op.getNumDpsInputs());
    for (auto [sum, yielded] : llvm::zip(accumulators, body->getTerminator()->getOperands())) {
      if (!sum.combiner) {
        next.push_back(mapping.lookupOrDefault(yielded));
        continue;
      }
      Value total = old[next.size()], first = mapping.lookupOrDefault(sum.combiner->getOperand(0));
      Value term = first == total ? mapping.lookupOrDefault(sum.combiner->getOperand(1)) : first;
      total = applyFunction(b, isa<arith::AddFOp>(sum.combiner) ? "add" : "mul",
                            {total, convert(b, term, total.getType())});
      next.push_back(sum.sizes ? Noise::exempt(total) : total);
      if (sum.sizes) {
        next.push_back((Wide(b, old[next.size()]) + Wide(b, term).apply("abs")).value);
        next.push_back((Wide(b, old[next.size()]) + Wide(b, total) * Wide(b, total)).value);
        next.push_back((Wide(b, old[next.size()]) + Wide(b, term)).value);
      }
    }
    return next;
  });

  Value terms = asIndex(b, b.getIndexAttr(1));
  for (auto [range, kind] :
       llvm::zip(op.createLoopRanges(b, b.getLoc()), op.getIteratorTypesArray()))
    if (kind == utils::IteratorType::reduction)
      terms = b.createOrFold<arith::MulIOp>(terms, asIndex(b, range.size));
  for (const Accumulator &sum : accumulators)
    if (sum.combiner)
      finish(b, sum, terms, noise);
  op.erase();
}

} // namespace

void widenReductions(func::FuncOp function, Noise *noise) {
  function.walk([&](linalg::LinalgOp op) {
    if (op.getNumReductionLoops() > 0 &&
        llvm::any_of(op.getDpsInitsMutable(),
                     [&](OpOperand &init) { return combinerOf(op, init); }))
      widen(op, noise);
  });
}

} // namespace foothill::reference
