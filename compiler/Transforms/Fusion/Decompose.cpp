#include "compiler/Transforms/Fusion/Decompose.h"

#include "compiler/Conversion/Generalize/Scalars.h"
#include "compiler/Dialect/HFusion/HFusion.h"
#include "compiler/Dialect/HIVM/HIVM.h"
#include "compiler/Support/IR.h"

#include "mlir/Dialect/Affine/Utils.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace foothill::arrays;

namespace foothill {

Operation *moveToTensors(Operation *op) {
  auto dps = dyn_cast<DestinationStyleOpInterface>(op);
  if (!dps || isa<bufferization::MaterializeInDestinationOp>(op) ||
      llvm::none_of(op->getOperandTypes(), llvm::IsaPred<MemRefType>))
    return op;
  arrays::Builder b(op->getLoc(), op);
  auto structured = dyn_cast<linalg::LinalgOp>(op);
  OperationState state(op->getLoc(), op->getName());
  for (OpOperand &operand : op->getOpOperands()) {
    Value value = operand.get();
    bool isInit = dps.isDpsInit(&operand);
    bool isRead = structured ? structured.payloadUsesValueFromOperand(&operand) : !isInit;
    state.addOperands(isRead || !isa<MemRefType>(value.getType())
                          ? asTensor(b, value)
                          : emptyTensor(b, extentsOf(b, value), getElementTypeOrSelf(value)));
    if (isInit)
      state.addTypes(state.operands.back().getType());
  }
  state.addAttributes(op->getAttrDictionary().getValue());
  for (Region &region : op->getRegions())
    state.addRegion()->takeBody(region);
  Operation *moved = static_cast<OpBuilder &>(b).create(state);

  unsigned next = 0;
  for (auto [init, result] : llvm::zip(dps.getDpsInits(), moved->getResults()))
    if (isa<MemRefType>(init.getType()))
      store(b, result, init);
    else
      op->getResult(next++).replaceAllUsesWith(result);
  op->erase();
  return moved;
}

namespace {

struct ArgReduction {
  Value source, positions;
  ValueRange destinations;
  ArrayRef<int64_t> axes;
  bool isMax, isUnsigned, takesLast;
};

/// The extreme first, and then the least position that holds it. As two plain reductions they fuse,
/// tile and split like any other.
Values findExtreme(arrays::Builder &b, const ArgReduction &reduction) {
  int64_t rank = rankOf(reduction.source);
  AffineMap all = b.getMultiDimIdentityMap(rank), kept = all.dropResults(reduction.axes);
  Extents extents = extentsOf(b, reduction.source);
  Extents keptExtents = applyPermutationMap(kept, ArrayRef(extents));
  auto reduce = [&](Value source, StringRef name, bool isUnsigned) -> Value {
    Type type = getElementTypeOrSelf(source);
    Value start = fill(b, emptyTensor(b, keptExtents, type),
                       identityOf(b, name, signlessOf(type), isUnsigned));
    return makeGeneric(
               b, source, start, {all, kept},
               [&](ValueRange pair) { return Values{applyFunction(b, name, pair, isUnsigned)}; })
        .getResult(0);
  };
  Value extreme = reduce(reduction.source, reduction.isMax ? "max" : "min", reduction.isUnsigned);

  StringRef tie = reduction.takesLast ? "max" : "min";
  Value candidates =
      makeGeneric(
          b, {reduction.source, extreme}, emptyTensor(b, extents, b.getI32Type()), {all, kept, all},
          [&](ValueRange elements) {
            Value wins;
            if (isa<FloatType>(elements[0].getType()))
              wins = b.create<arith::OrIOp>(
                  b.create<arith::CmpFOp>(arith::CmpFPredicate::OEQ, elements[0], elements[1]),
                  b.create<arith::CmpFOp>(arith::CmpFPredicate::UNE, elements[0], elements[0]));
            else
              wins = b.create<arith::CmpIOp>(arith::CmpIPredicate::eq, elements[0], elements[1]);
            Value position = b.create<arith::IndexCastOp>(
                b.getI32Type(), b.create<linalg::IndexOp>(reduction.axes.front()));
            return Values{b.create<arith::SelectOp>(wins, position,
                                                    identityOf(b, tie, b.getI32Type(), false))};
          })
          .getResult(0);
  Value position = reduce(candidates, tie, false);

  Type indexType = getElementTypeOrSelf(reduction.destinations[1]);
  if (reduction.positions)
    position =
        mapInto(b, position, emptyTensor(b, keptExtents, getElementTypeOrSelf(reduction.positions)),
                [&](ValueRange winner) {
                  Values indices;
                  for (int64_t dim = 0; dim + 1 < rank; ++dim)
                    indices.push_back(b.create<linalg::IndexOp>(dim));
                  indices.insert(indices.begin() + reduction.axes.front(),
                                 b.create<arith::IndexCastOp>(b.getIndexType(), winner[0]));
                  return Values{b.create<tensor::ExtractOp>(reduction.positions, indices)};
                });
  return {reshape(b, extreme, extentsOf(b, reduction.destinations[0])),
          reshape(b, convertAll(b, position, indexType), extentsOf(b, reduction.destinations[1]))};
}

Value interleave(arrays::Builder &b, ValueRange sources) {
  Extents extents = extentsOf(b, sources.front()), stacked = extents;
  stacked.push_back(b.getIndexAttr(1));
  auto columns =
      llvm::map_to_vector(sources, [&](Value source) { return reshape(b, source, stacked); });
  extents.back() = compute(b, b.getAffineSymbolExpr(0) * sources.size(), extents.back());
  return reshape(b, b.create<tensor::ConcatOp>(extents.size(), columns), extents);
}

/// `results` of the `channels` that alternate along the last axis, from `first` on.
Values deinterleave(arrays::Builder &b, Value source, int64_t channels, int64_t first,
                    size_t results) {
  Extents extents = extentsOf(b, source);
  extents.back() = compute(b, b.getAffineSymbolExpr(0).floorDiv(channels), extents.back());
  Extents offsets(extents.size(), b.getIndexAttr(0)), steps(extents.size(), b.getIndexAttr(1));
  steps.back() = b.getIndexAttr(channels);
  Values parts;
  while (parts.size() < results) {
    offsets.back() = b.getIndexAttr(first + parts.size());
    parts.push_back(b.create<tensor::ExtractSliceOp>(source, offsets, extents, steps));
  }
  return parts;
}

Value padWith(arrays::Builder &b, Value source, const Extents &low, const Extents &high,
              function_ref<Value(const Extents &)> background) {
  Extents extents = extentsOf(b, source), padded;
  AffineExpr sum = b.getAffineSymbolExpr(0) + b.getAffineSymbolExpr(1) + b.getAffineSymbolExpr(2);
  for (auto [before, extent, after] : llvm::zip(low, extents, high))
    padded.push_back(compute(b, sum, {before, extent, after}));
  return b.create<tensor::InsertSliceOp>(source, background(padded), low, extents,
                                         Extents(extents.size(), b.getIndexAttr(1)));
}

/// A tensor whose elements a region gives from their position.
Value generateBy(arrays::Builder &b, Region &region, const Extents &extents, Type element) {
  return generate(b, extents, element, [&](const Values &position) {
    IRMapping mapping;
    mapping.map(region.getArguments(), position);
    for (Operation &op : region.front().without_terminator())
      b.clone(op, mapping);
    return mapping.lookupOrDefault(region.front().getTerminator()->getOperand(0));
  });
}

/// Nothing for a gather along short rows, which the vector unit does in UB.
Values gatherFromMemory(arrays::Builder &b, hfusion::GatherOp gather) {
  constexpr int64_t longestRow = 4096;
  int64_t rank = rankOf(gather.getSrc()), axis = gather.getAxisAttr().getInt();
  axis += axis < 0 ? rank : 0;
  int64_t extent = cast<ShapedType>(gather.getSrc().getType()).getDimSize(axis);
  if (axis == rank - 1 && !ShapedType::isDynamic(extent) && extent <= longestRow)
    return {};
  return {mapInto(b, gather.getIndex(), gather.getInit(), [&](ValueRange elements) {
    Values position;
    for (int64_t dim = 0; dim < rank; ++dim)
      position.push_back(dim == axis
                             ? Value(b.create<arith::IndexCastOp>(b.getIndexType(), elements[0]))
                             : b.create<linalg::IndexOp>(dim));
    return Values{b.create<tensor::ExtractOp>(gather.getSrc(), position)};
  })};
}

/// An input that no strided view can deliver is read element by element.
void readIrregularInputs(linalg::GenericOp op) {
  auto isStrided = [&](AffineExpr index) {
    std::optional<SmallVector<int64_t>> form = linearForm(index, op.getNumLoops());
    return form && llvm::all_of(*form, [](int64_t factor) { return factor >= 0; });
  };
  auto b = arrays::Builder::atBlockBegin(op.getLoc(), op.getBlock());
  for (OpOperand *input : op.getDpsInputOperands()) {
    AffineMap map = op.getMatchingIndexingMap(input);
    if (llvm::all_of(map.getResults(), isStrided))
      continue;
    Values loops;
    while (loops.size() < op.getNumLoops())
      loops.push_back(b.create<linalg::IndexOp>(loops.size()));
    op.getMatchingBlockArgument(input).replaceAllUsesWith(b.create<tensor::ExtractOp>(
        input->get(), *affine::expandAffineMap(b, op.getLoc(), map, loops)));
  }
}

Values decomposeHivm(arrays::Builder &b, Operation *op) {
  return TypeSwitch<Operation *, Values>(op)
      .Case([&](hivm::VReduceOp reduce) -> Values {
        if (!reduce.isWithIndex() || reduce.getReduceDims().size() != 1)
          return {};
        bool isMax = stringifyEnum(reduce.getArith().getReduceOp()).starts_with("max");
        return findExtreme(b, {reduce.getSrc(), reduce.getIndices(), reduce.getDst(),
                               reduce.getReduceDims(), isMax, reduce.getUnsignedSrc(),
                               reduce.takesLast()});
      })
      .Case([&](hivm::VFlipOp flip) -> Values {
        return {
            b.create<hfusion::FlipOp>(flip.getSrc().getType(), flip.getSrc(), flip.getFlipAxis())};
      })
      .Case([&](hivm::VConcatOp concat) -> Values {
        return {b.create<tensor::ConcatOp>(concat.getDim(), concat.getSrc())};
      })
      .Case([&](hivm::VInterleaveOp weave) -> Values { return {interleave(b, weave.getSrc())}; })
      .Case([&](hivm::VDeinterleaveOp deal) {
        return deinterleave(b, deal.getSrc(), deal.getChannelNum(),
                            deal.getIndexMode() == hivm::DeinterleaveMode::CHANNEL_1,
                            op->getNumResults());
      })
      .Case([&](hivm::VPadOp padding) -> Values {
        return {padWith(b, padding.getSrc(),
                        getMixedValues(padding.getStaticLow(), padding.getLow(), b),
                        getMixedValues(padding.getStaticHigh(), padding.getHigh(), b),
                        [&](const Extents &extents) {
                          Type element = getElementTypeOrSelf(padding.getSrc());
                          return fill(b, emptyTensor(b, extents, element), padding.getPadValue());
                        })};
      })
      .Default(Values());
}

Values decompose(arrays::Builder &b, Operation *op) {
  return TypeSwitch<Operation *, Values>(op)
      .Case([&](hfusion::ReduceWithIndexOp reduce) -> Values {
        if (reduce.getDimensions().size() != 1 || reduce.getInits().size() != 2)
          return {};
        StringRef kind = stringifyEnum(reduce.getReduceKind());
        return findExtreme(b, {reduce.getInputs()[0],
                               reduce.getInputs().size() > 1 ? reduce.getInputs()[1] : Value(),
                               reduce.getInits(), reduce.getDimensions(), kind.starts_with("max"),
                               reduce.getUnsignedSrc() || kind.ends_with("ui"),
                               !reduce.getTieBreakLeft().value_or(true)});
      })
      .Case([&](hfusion::GatherOp gather) { return gatherFromMemory(b, gather); })
      .Case(
          [&](hfusion::InterleaveOp weave) -> Values { return {interleave(b, weave.getInput())}; })
      .Case([&](hfusion::DeinterleaveOp deal) {
        return deinterleave(b, deal.getInput(), 2, deal.getChannelIndex() == 1,
                            op->getNumResults());
      })
      .Case([&](tensor::PadOp padding) -> Values {
        return {padWith(b, padding.getSource(), padding.getMixedLowPad(), padding.getMixedHighPad(),
                        [&](const Extents &extents) {
                          return generateBy(b, padding.getRegion(), extents,
                                            padding.getSourceType().getElementType());
                        })};
      })
      .Case([&](tensor::GenerateOp list) -> Values {
        auto type = cast<ShapedType>(list.getType());
        return {generateBy(b, list.getBody(),
                           getMixedValues(type.getShape(), list.getDynamicExtents(), b),
                           type.getElementType())};
      })
      .Case([&](tensor::SplatOp splat) -> Values {
        return {fill(b, b.create<tensor::EmptyOp>(splat.getType(), splat.getDynamicSizes()),
                     splat.getInput())};
      })
      .Case([&](bufferization::AllocTensorOp fresh) -> Values {
        return {fresh.getCopy()
                    ? Value(fresh.getCopy())
                    : b.create<tensor::EmptyOp>(fresh.getType(), fresh.getDynamicSizes())};
      })
      .Default([&](Operation *) { return decomposeHivm(b, op); });
}

} // namespace

bool decomposeForGraph(Operation *op) {
  if (auto generic = dyn_cast<linalg::GenericOp>(op))
    readIrregularInputs(generic);
  arrays::Builder b(op->getLoc(), op);
  Values results = decompose(b, op);
  if (results.empty())
    return false;
  for (auto [old, result] : llvm::zip(op->getResults(), results))
    old.replaceAllUsesWith(b.createOrFold<tensor::CastOp>(old.getType(), result));
  op->erase();
  return true;
}

} // namespace foothill
