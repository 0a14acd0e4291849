#include "compiler/Conversion/HFusionToHIVM/Conversions.h"
#include "compiler/Conversion/HFusionToHIVM/ScalarFunction.h"
#include "compiler/Dialect/HIVM/HIVM.h"
#include "compiler/Dialect/HIVM/Instructions.h"
#include "compiler/Support/IR.h"
#include "compiler/Support/Shaped.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/ImplicitLocOpBuilder.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;

namespace foothill {
namespace {

using enum Function;

/// The function that gives the same result with its operands exchanged.
std::optional<Function> mirrored(Function function) {
  for (auto [one, other] : {std::pair(Lt, Gt), std::pair(Le, Ge)})
    if (function == one || function == other)
      return function == one ? other : one;
  bool commutes = llvm::is_contained({Add, Mul, MulHigh, Min, Max, Eq, Ne}, function);
  return commutes ? std::optional(function) : std::nullopt;
}

std::optional<hivm::ReduceOperation> reductionBy(Function function) {
  using Kind = hivm::ReduceOperation;
  static constexpr std::pair<Function, Kind> kinds[] = {
      {Add, Kind::sum},  {Mul, Kind::prod}, {Min, Kind::min}, {Max, Kind::max},
      {And, Kind::andi}, {Or, Kind::ori},   {Xor, Kind::xori}};
  for (auto [candidate, kind] : kinds)
    if (candidate == function)
      return kind;
  return std::nullopt;
}

bool isIdentityOf(Operation *combiner, Value scalar) {
  if (isa<arith::AddFOp>(combiner))
    return matchPattern(scalar, m_AnyZeroFloat());
  Attribute constant;
  return matchPattern(scalar, m_Constant(&constant)) &&
         constant == arith::getNeutralElement(combiner).value_or(nullptr);
}

/// The fill that was the last op to touch a buffer before `user`.
hivm::VBrcOp fillJustBefore(Operation *user, Value buffer) {
  if (isa<TensorType>(buffer.getType())) {
    while (isa_and_present<tensor::CollapseShapeOp, tensor::ExpandShapeOp>(buffer.getDefiningOp()))
      buffer = buffer.getDefiningOp()->getOperand(0);
    return buffer.getDefiningOp<hivm::VBrcOp>();
  }
  Value root = stripViews(buffer);
  if (!root.getDefiningOp<memref::AllocOp>())
    return nullptr;
  auto mayAlias = [&](Value operand) {
    if (!isa<MemRefType>(operand.getType()) || hivm::spaceOf(operand.getType()) != Space::UB)
      return false;
    Value other = stripViews(operand);
    return other == root || !other.getDefiningOp<memref::AllocOp>();
  };
  for (Operation *op = user->getPrevNode(); op && op->getNumRegions() == 0; op = op->getPrevNode())
    if (!isMemoryEffectFree(op) && llvm::any_of(op->getOperands(), mayAlias)) {
      auto fill = dyn_cast<hivm::VBrcOp>(op);
      Value filled = fill ? fill.getDst() : Value();
      if (auto lifted = filled ? filled.getDefiningOp<memref::ExpandShapeOp>() : nullptr;
          lifted && filled != buffer)
        filled = lifted.getSrc();
      return filled == buffer ? fill : nullptr;
    }
  return nullptr;
}

class GenericConverter {
public:
  GenericConverter(linalg::GenericOp generic, const Target &target)
      : generic(generic), target(target), builder(generic.getLoc(), generic),
        output(*generic.getDpsInitOperand(0)), yielded(generic.getBody()->back().getOperand(0)),
        element(yielded.getType()) {}

  bool convert() {
    std::optional<DType> type = numberTypeOf(element);
    if (!type)
      return false;
    Block &body = *generic.getBody();
    Operation *op = llvm::hasNItems(body, 2) ? &body.front() : nullptr;
    if (op && (op->getNumResults() == 0 || op->getResults().back() != yielded))
      return false;
    if (generic.getNumReductionLoops() != 0)
      return op && convertReduction(op);

    order = loopsOf(output);
    if (!hasEveryLongLoop(output))
      return false;
    if (std::optional<Arange> arange = matchArange(generic))
      return target.hasVectorOp(Opcode::Arange, Copy, *type) && convertArange(*arange);
    if (llvm::hasSingleElement(body))
      return convertCopy(yielded);
    if (!op || !hasVectorForm(op, target))
      return false;
    if (scalarFunctionOf(op)->function != Copy)
      return convertElementwise(op);
    return !scalarBehind(generic, op->getOperand(0)) && convertCopy(op->getOperand(0));
  }

  /// On tensors, what the last op wrote, without the unit axes that its destination was given.
  Value result() {
    for (Value view = outputView; view != output.get();
         view = view.getDefiningOp()->getOperand(0)) {
      written = builder.createOrFold<tensor::CastOp>(view.getType(), written);
      if (auto expand = view.getDefiningOp<tensor::ExpandShapeOp>()) {
        written =
            builder.create<tensor::CollapseShapeOp>(written, expand.getReassociationIndices());
        continue;
      }
      auto collapse = view.getDefiningOp<tensor::CollapseShapeOp>();
      written = builder.create<tensor::ExpandShapeOp>(collapse.getSrcType(), written,
                                                      collapse.getReassociationIndices(),
                                                      sizesOf(builder, collapse.getSrc()));
    }
    return builder.createOrFold<tensor::CastOp>(output.get().getType(), written);
  }

private:
  /// Stands for the axis that is added to a buffer of rank 0.
  static constexpr unsigned noLoop = ~0u;

  SmallVector<unsigned> loopsOf(OpOperand &operand) {
    SmallVector<unsigned> loops = loopsIn(generic.getMatchingIndexingMap(&operand));
    return loops.empty() ? SmallVector<unsigned>{noLoop} : loops;
  }

  bool hasEveryLongLoop(OpOperand &operand) {
    for (auto [loop, extent] : llvm::enumerate(generic.getStaticLoopRanges()))
      if (extent != 1 && !generic.getMatchingIndexingMap(&operand).isFunctionOfDim(loop))
        return false;
    return true;
  }

  /// A buffer with an axis for each loop of `order`, of extent 1 where it lacks the loop.
  struct View {
    Value buffer;
    /// The buffer's axis for each loop, which is not the identity if it has them in another order.
    SmallVector<int64_t> permutation;

    bool isTransposed() const { return !llvm::is_sorted(permutation); }
  };

  View viewOf(OpOperand &operand) {
    AffineMap map = generic.getMatchingIndexingMap(&operand);
    ArrayRef<int64_t> shape = generic.getShape(&operand);
    View view{operand.get(), llvm::to_vector(llvm::seq<int64_t>(order.size()))};
    auto isAlreadyInPlace = [&](unsigned axis) {
      auto loop = dyn_cast<AffineDimExpr>(map.getResult(axis));
      return loop ? loop.getPosition() == order[axis]
                  : shape[axis] == 1 && !map.isFunctionOfDim(order[axis]);
    };
    if (shape.size() == order.size() &&
        llvm::all_of(llvm::seq<unsigned>(shape.size()), isAlreadyInPlace))
      return view;

    SmallVector<bool> isDropped, isNew(order.size(), true);
    SmallVector<int64_t> places;
    for (auto [result, size] : llvm::zip(map.getResults(), shape)) {
      auto loop = dyn_cast<AffineDimExpr>(result);
      auto *place = loop ? llvm::find(order, loop.getPosition()) : order.end();
      isDropped.push_back(place == order.end() || size == 1);
      if (isDropped.back())
        continue;
      places.push_back(place - order.begin());
      isNew[places.back()] = false;
    }
    SmallVector<int64_t> axes = places;
    llvm::sort(axes);
    for (auto [place, axis] : llvm::zip(places, axes))
      view.permutation[place] = axis;
    view.buffer = dropUnitAxes(builder, builder.getLoc(), view.buffer, isDropped);
    view.buffer = insertUnitAxes(builder, builder.getLoc(), view.buffer, isNew);
    return view;
  }

  View viewOfOutput() {
    View view = viewOf(output);
    outputView = view.buffer;
    return view;
  }

  Value record(Operation *op) { return written = writtenBy(cast<DestinationStyleOpInterface>(op)); }

  Value temporaryInOrder(const View &view) {
    return createTemporary(builder, generic,
                           applyPermutation(sizesOf(builder, view.buffer), view.permutation),
                           getElementTypeOrSelf(view.buffer));
  }

  Value inOrder(const View &view) {
    if (!view.isTransposed())
      return view.buffer;
    Value copy = temporaryInOrder(view);
    return record(builder.create<hivm::VTransposeOp>(view.buffer, copy, view.permutation));
  }

  View read(Value inBody) {
    if (Value scalar = scalarBehind(generic, inBody))
      return {scalar, {}};
    return viewOf(*generic.getMatchingOpOperand(cast<BlockArgument>(inBody)));
  }

  static SmallVector<int64_t> repeatedAxes(Value source, Value destination) {
    SmallVector<int64_t> axes;
    if (auto type = dyn_cast<ShapedType>(source.getType()))
      for (auto [axis, size] : llvm::enumerate(cast<ShapedType>(destination.getType()).getShape()))
        if (size != 1 && type.getDimSize(axis) == 1)
          axes.push_back(static_cast<int64_t>(axis));
    return axes;
  }

  Value copy(Value source, Value destination) {
    SmallVector<int64_t> axes = repeatedAxes(source, destination);
    if (!isa<ShapedType>(source.getType()))
      return record(builder.create<hivm::VBrcOp>(tensorTypesOf(destination),
                                                 ValueRange{source, destination}));
    if (!axes.empty())
      return record(builder.create<hivm::VBrcOp>(source, destination, axes));
    if (source == destination || isa<TensorType>(source.getType()))
      return written = source;
    return record(builder.create<hivm::CopyOp>(source, destination));
  }

  bool convertArange(Arange arange) {
    SmallVector<Value> strides = llvm::map_to_vector(order, [&](unsigned loop) -> Value {
      return builder.create<arith::ConstantIndexOp>(loop == arange.loop);
    });
    Value offset = arange.offset ? arange.offset : builder.create<arith::ConstantIndexOp>(0);
    Value destination = viewOfOutput().buffer;
    record(
        builder.create<hivm::VArangeOp>(tensorTypesOf(destination), destination, offset, strides));
    return true;
  }

  bool convertCopy(Value inBody) {
    View source = read(inBody);
    Value destination = viewOfOutput().buffer;
    if (inBody.getType() != element) {
      auto type = cast<ShapedType>(source.buffer.getType());
      source.buffer =
          builder.create<hivm::BitcastOp>(type.cloneWith(std::nullopt, element), source.buffer);
    }
    if (source.isTransposed() &&
        hasEveryLongLoop(*generic.getMatchingOpOperand(cast<BlockArgument>(inBody))))
      record(builder.create<hivm::VTransposeOp>(source.buffer, destination, source.permutation));
    else
      copy(inOrder(source), destination);
    return true;
  }

  /// Turns a source into a buffer, or a larger one, where the op cannot take it as it is.
  Value acceptable(Value source, Function function, unsigned position, Value destination) {
    if (isa<ShapedType>(source.getType())
            ? broadcastsOnTheFly(function) || repeatedAxes(source, destination).empty()
            : takesScalar(function, position))
      return source;
    Value repeated = createTemporary(builder, generic, sizesOf(builder, destination),
                                     getElementTypeOrSelf(source));
    return copy(source, repeated);
  }

  bool convertElementwise(Operation *op) {
    ScalarFunction scalar = *scalarFunctionOf(op);
    Function function = scalar.function;
    SmallVector<Value> sources;
    for (Value operand : op->getOperands().take_front(inputCount(function)))
      sources.push_back(inOrder(read(operand)));
    if (std::optional<Function> other = mirrored(function);
        other && !isa<ShapedType>(sources[0].getType())) {
      function = *other;
      std::swap(sources[0], sources[1]);
    }
    Value destination = viewOfOutput().buffer;
    for (auto [position, source] : llvm::enumerate(sources))
      source = acceptable(source, function, position, destination);
    bool isUnsigned = scalar.isUnsigned() || asSigned(scalar.resultType) != scalar.resultType;
    Operation *vector =
        hivm::createElementwise(builder, op->getLoc(), function, sources, destination, isUnsigned);
    record(vector);
    if (auto convert = dyn_cast<hivm::VCastOp>(vector))
      convert.setRoundMode(scalar.wrap ? hivm::RoundMode::TRUNCWITHOVERFLOW
                                       : hivm::toRoundMode(scalar.rounding));
    return true;
  }

  bool convertReduction(Operation *combiner) {
    std::optional<ScalarFunction> scalar = scalarFunctionOf(combiner);
    std::optional<hivm::ReduceOperation> kind = reductionBy(scalar ? scalar->function : Copy);
    Value old = generic.getRegionOutputArgs().front();
    if (!kind || llvm::count(combiner->getOperands(), old) != 1 ||
        !target.hasVectorOp(Opcode::Reduce, scalar->function, scalar->type) ||
        !hasVectorForm(combiner, target))
      return false;
    Value fresh = combiner->getOperand(combiner->getOperand(0) == old);
    if (scalarBehind(generic, fresh))
      return false;
    OpOperand &input = *generic.getMatchingOpOperand(cast<BlockArgument>(fresh));
    if (!hasEveryLongLoop(input))
      return false;

    order = loopsOf(input);
    SmallVector<int64_t> axes;
    for (auto [axis, loop] : llvm::enumerate(order))
      if (!generic.getMatchingIndexingMap(&output).isFunctionOfDim(loop))
        axes.push_back(static_cast<int64_t>(axis));
    hivm::VBrcOp fill = fillJustBefore(generic, output.get());
    bool startsAfresh = fill && isIdentityOf(combiner, fill.getSrc());
    if (startsAfresh && fill->getNumResults() == 0)
      fill.erase();

    View destination = viewOfOutput();
    Value total = viewOf(input).buffer;
    if (!axes.empty()) {
      Value source = total;
      total = startsAfresh && !destination.isTransposed() ? destination.buffer
                                                          : temporaryInOrder(destination);
      auto reduce = builder.create<hivm::VReduceOp>(source, total, *kind, axes);
      if (scalar->isUnsigned())
        reduce.setUnsignedSrc(true);
      total = record(reduce);
    }
    total = inOrder({total, invertPermutationVector(destination.permutation)});
    if (startsAfresh)
      copy(total, destination.buffer);
    else
      record(hivm::createElementwise(builder, builder.getLoc(), scalar->function,
                                     {destination.buffer, total}, destination.buffer,
                                     scalar->isUnsigned()));
    return true;
  }

  linalg::GenericOp generic;
  const Target &target;
  ImplicitLocOpBuilder builder;
  OpOperand &output;
  Value yielded;
  Type element;
  /// The loop of each axis of the vector op.
  SmallVector<unsigned> order;
  Value outputView, written;
};

} // namespace

bool takesScalar(Function function, unsigned position) {
  if (function == Select)
    return position != 0;
  if (position == 0)
    return function == Sub || function == Div;
  return !llvm::is_contained({And, Or, Xor, Pow}, function);
}

bool broadcastsOnTheFly(Function function) {
  return !isComparison(function) && !llvm::is_contained({Xor, Rem, Pow, MulHigh}, function);
}

bool convertGeneric(linalg::GenericOp generic, const Target &target) {
  auto isProjection = [](AffineMap map) { return map.isProjectedPermutation(true); };
  if (generic.getNumDpsInits() != 1 ||
      !(generic.hasPureTensorSemantics() || hasOnlyUBOperands(generic)) ||
      !llvm::all_of(generic.getIndexingMapsArray(), isProjection))
    return false;
  GenericConverter converter(generic, target);
  if (!converter.convert())
    return false;
  if (generic->getNumResults() != 0)
    generic.getResult(0).replaceAllUsesWith(converter.result());
  generic.erase();
  return true;
}

} // namespace foothill
