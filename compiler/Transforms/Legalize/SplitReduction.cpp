#include "compiler/Support/Shaped.h"
#include "compiler/Transforms/Legalize/Number.h"
#include "compiler/Transforms/Legalize/Splitter.h"

#include <cmath>

using namespace mlir;

namespace foothill::legalize {
namespace {

/// The associative op that alone joins an output's old value with a new element.
Operation *combinerOf(linalg::GenericOp generic, unsigned output) {
  using enum Function;
  BlockArgument old = generic.getRegionOutputArgs()[output];
  Operation *op = generic.getBody()->back().getOperand(output).getDefiningOp();
  if (!op || !old.hasOneUse() || *old.user_begin() != op || !op->hasOneUse())
    return nullptr;
  std::optional<ScalarFunction> function = scalarFunctionOf(op);
  bool isAssociative =
      function ? llvm::is_contained({Add, Mul, Min, Max, And, Or, Xor}, function->function)
               : isa<arith::MaxNumFOp, arith::MinNumFOp>(op);
  return isAssociative ? op : nullptr;
}

/// The function and type in which the vector unit best reduces, with the same result. Sums and
/// products of narrow floats are the exception: they are more accurate in f32.
ScalarFunction accumulatorFor(ScalarFunction wanted, const Target &target) {
  using enum Function;
  DType type = wanted.type;
  Function function = wanted.function;
  if (isFloat(type) && bitWidth(type) < 32 && (function == Add || function == Mul))
    return {function, DType::F32, DType::F32};
  if (type == DType::I1 && (function == And || function == Or))
    function = function == And ? Min : Max;

  Support best = supportOf(Opcode::Reduce, wanted.function, type, target);
  for (DType wide : {DType::F16, DType::F32, DType::I16, DType::I32}) {
    Support support = supportOf(Opcode::Reduce, function, wide, target);
    if (support < best && holdsAllValues(wide, type) &&
        (!isFloat(wide) || function == Min || function == Max)) {
      best = support;
      wanted = {function, wide, wide};
    }
  }
  return wanted;
}

/// One output of a reduction, whose elements the generic now yields in place of its combiner.
struct Reduction {
  ScalarFunction asWritten{}, accumulator{};
  bool skipsNan = false;
  /// For an extreme that skips NaN and may start from one: the yield of whether an element counts.
  std::optional<unsigned> counted;
};

class ReductionSplitter {
public:
  ReductionSplitter(linalg::GenericOp generic, const Context &context)
      : generic(generic), context(context), builder(generic.getLoc(), generic) {}

  FailureOr<SmallVector<Value>> run() {
    SmallVector<Reduction> reductions;
    for (unsigned output = 0; output < generic.getNumDpsInits(); ++output)
      reductions.push_back(removeCombiner(output));
    Splitter splitter(generic, storageOrder(), context);
    if (failed(splitter.computeOperands()))
      return failure();
    SmallVector<Access> elements;
    for (Value yielded : generic.getBody()->back().getOperands())
      elements.push_back(splitter.computeAlongAllLoops(yielded));

    SmallVector<Value> results;
    for (auto [output, reduction] : llvm::enumerate(reductions)) {
      FailureOr<Value> result = build(reduction, *generic.getDpsInitOperand(output), elements);
      if (failed(result))
        return failure();
      results.push_back(*result);
    }
    return results;
  }

private:
  /// That of an input with all the loops, so that it need not be transposed.
  SmallVector<unsigned> storageOrder() {
    for (AffineMap map : generic.getIndexingMapsArray())
      if (SmallVector<unsigned> loops = loopsIn(map); loops.size() == map.getNumDims())
        return loops;
    return llvm::to_vector(llvm::seq(generic.getNumLoops()));
  }

  static double identityOfExtreme(Function function) {
    return function == Function::Max ? -INFINITY : INFINITY;
  }

  Reduction removeCombiner(unsigned output) {
    Operation *combiner = combinerOf(generic, output), *yield = &generic.getBody()->back();
    ImplicitLocOpBuilder inner(combiner->getLoc(), combiner);
    bool isOldFirst = combiner->getOperand(0) == generic.getRegionOutputArgs()[output];
    Number element{&inner, combiner->getOperand(isOldFirst)};

    Reduction reduction;
    reduction.skipsNan = isa<arith::MaxNumFOp, arith::MinNumFOp>(combiner);
    DType type = *numberTypeOf(element.type());
    Function extreme = isa<arith::MaxNumFOp>(combiner) ? Function::Max : Function::Min;
    reduction.asWritten = scalarFunctionOf(combiner).value_or(ScalarFunction{extreme, type, type});
    reduction.accumulator = accumulatorFor(reduction.asWritten, context.target);
    element = toAccumulator(reduction, element);
    if (reduction.skipsNan) {
      Number counts = equal(element, element);
      Value start = uniformValueOf(generic.getDpsInits()[output], builder);
      if (!start || std::isnan(element.with(start).known().value_or(NAN))) {
        reduction.counted = yield->getNumOperands();
        yield->insertOperands(*reduction.counted,
                              select(counts, element.constant(1), element.constant(0)).value);
      }
      element = select(counts, element, element.constant(identityOfExtreme(extreme)));
    }
    yield->setOperand(output, element.value);
    combiner->erase();
    return reduction;
  }

  static Number toAccumulator(const Reduction &reduction, Number x) {
    return x.to(reduction.accumulator.type, reduction.asWritten.isUnsigned());
  }

  static Number fromAccumulator(const Reduction &reduction, Number x) {
    DType type = reduction.asWritten.type;
    if (isFloat(reduction.accumulator.type))
      return x.to(type);
    return type == DType::I1 ? unequal(x & 1, 0) : x.wrapTo(type);
  }

  FailureOr<Value> build(const Reduction &reduction, OpOperand &init, ArrayRef<Access> elements) {
    const ScalarFunction &accumulator = reduction.accumulator;
    Access source = elements[init.getOperandNumber() - generic.getNumDpsInputs()];
    AffineMap map = generic.getMatchingIndexingMap(&init);
    if (accumulator == reduction.asWritten && !reduction.counted)
      return reduce(accumulator, source, {init.get(), map});

    auto reduceFrom = [&](const ScalarFunction &function, Access from,
                          std::optional<double> start) -> FailureOr<Value> {
      Value empty = createTemporary(builder, generic, sizesOf(builder, init.get()),
                                    getElementTypeOrSelf(from.shaped));
      auto begin = [&](ArrayRef<Number> old) {
        Number wide = toAccumulator(reduction, old[0]);
        return start ? wide.constant(*start) : wide;
      };
      FailureOr<Value> begun = mapElements(builder, init.get(), empty, begin, context);
      return failed(begun) ? begun : reduce(function, from, {*begun, map});
    };
    if (!reduction.counted) {
      FailureOr<Value> total = reduceFrom(accumulator, source, std::nullopt);
      auto finish = [&](ArrayRef<Number> x) { return fromAccumulator(reduction, x[0]); };
      return failed(total) ? total : mapElements(builder, *total, outputFor(init), finish, context);
    }

    FailureOr<Value> extreme =
        reduceFrom(accumulator, source, identityOfExtreme(accumulator.function));
    FailureOr<Value> any = reduceFrom({Function::Max, accumulator.type, accumulator.type},
                                      elements[*reduction.counted], 0);
    if (failed(extreme) || failed(any))
      return failure();
    auto finish = [&](ArrayRef<Number> x) {
      Number old = toAccumulator(reduction, x[2]);
      Number joined = select(isNan(old), x[0], apply(accumulator.function, {old, x[0]}));
      return fromAccumulator(reduction, select(x[1] > 0, joined, old));
    };
    return mapElements(builder, {*extreme, *any, init.get()}, outputFor(init), finish, context);
  }

  /// A new tensor, so that the fill of the old one dies.
  Value outputFor(OpOperand &init) {
    if (generic.hasPureBufferSemantics())
      return init.get();
    return createTemporary(builder, generic, sizesOf(builder, init.get()),
                           getElementTypeOrSelf(init.get()));
  }

  Value reduce(const ScalarFunction &function, Access source, Access destination) {
    auto buildBody = [&](OpBuilder &nested, Location loc, ValueRange arguments) {
      ImplicitLocOpBuilder inner(loc, nested);
      Number joined = apply(function.function, {{&inner, arguments[0]}, {&inner, arguments[1]}},
                            function.isUnsigned());
      inner.create<linalg::YieldOp>(joined.value);
    };
    auto pure = builder.create<linalg::GenericOp>(
        tensorTypesOf(destination.shaped), source.shaped, destination.shaped,
        ArrayRef{source.map, destination.map}, generic.getIteratorTypesArray(), buildBody);
    if (!context.target.hasVectorOp(Opcode::Reduce, function.function, function.type))
      context.remarkScalarWork(pure);
    return writtenBy(pure);
  }

  linalg::GenericOp generic;
  const Context &context;
  ImplicitLocOpBuilder builder;
};

} // namespace

bool hasPlainCombiners(linalg::GenericOp generic) {
  return llvm::all_of(llvm::seq<unsigned>(generic.getNumDpsInits()), [&](unsigned output) {
    Operation *combiner = combinerOf(generic, output);
    return combiner && numberTypeOf(combiner->getResult(0).getType());
  });
}

FailureOr<SmallVector<Value>> splitReduction(linalg::GenericOp generic, const Context &context) {
  return ReductionSplitter(generic, context).run();
}

} // namespace foothill::legalize
