#include "compiler/Conversion/HFusionToHIVM/Conversions.h"
#include "compiler/Dialect/HFusion/HFusion.h"
#include "compiler/Dialect/HIVM/HIVM.h"
#include "compiler/Support/Shaped.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/ImplicitLocOpBuilder.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace foothill {
namespace {

using Sizes = SmallVector<OpFoldResult>;

class SpecialConverter {
public:
  SpecialConverter(Operation *op, RewriterBase &rewriter)
      : original(op), builder(op->getLoc(), rewriter) {
    builder.setInsertionPoint(op);
  }

  /// Null if hivm cannot express the op.
  Operation *convert() {
    using namespace hfusion;
    return TypeSwitch<Operation *, Operation *>(original)
        .Case([&](CumsumOp op) { return scan<hivm::VCumsumOp>(op); })
        .Case([&](CumprodOp op) { return scan<hivm::VCumprodOp>(op); })
        .Case([&](CummaxOp op) { return scan<hivm::VCummaxOp>(op, op.getPropagateNan()); })
        .Case([&](CumminOp op) { return scan<hivm::VCumminOp>(op, op.getPropagateNan()); })
        .Case<ReduceWithIndexOp, SortOp, GatherOp, GatherMaskOp, FlipOp, InterleaveOp,
              DeinterleaveOp, ArangeOp, AtomicCasOp, AtomicXchgOp, AtomicRMWOp, tensor::PadOp,
              tensor::ConcatOp>([&](auto op) { return convert(op); })
        .Case([&](PrintOp op) { return debug("print", op.getPrefix(), op.getHex(), op.getArg()); })
        .Case([&](AssertOp op) { return debug("assert", op.getMsg(), false, op.getCond()); })
        .Case([&](BarrierOp) { return builder.create<hivm::PipeBarrierOp>(Pipe::All); })
        .Default([](Operation *) { return nullptr; });
  }

  /// What replaces the results, if not those of the hivm op.
  SmallVector<Value> results;

private:
  /// Destinations for the op's results. Their dynamic extents come from `sizes`.
  SmallVector<Value> emptyResults(const Sizes &sizes) {
    return llvm::map_to_vector(original->getResultTypes(), [&](Type type) -> Value {
      auto tensor = cast<RankedTensorType>(type);
      SmallVector<Value> dynamic;
      for (auto [extent, size] : llvm::zip(tensor.getShape(), sizes))
        if (ShapedType::isDynamic(extent))
          dynamic.push_back(getValueOrCreateConstantIndexOp(builder, builder.getLoc(), size));
      return builder.create<tensor::EmptyOp>(tensor, dynamic);
    });
  }

  SmallVector<Value> emptyResultsLike(Value model) { return emptyResults(sizesOf(builder, model)); }

  Value emptyResult() {
    ReifiedRankedShapedTypeDims shapes;
    return succeeded(reifyResultShapes(builder, original, shapes)) ? emptyResults(shapes[0])[0]
                                                                   : Value();
  }

  Sizes withLastAxisScaled(Value model, unsigned times, unsigned over) {
    Sizes sizes = sizesOf(builder, model);
    sizes.back() = affine::makeComposedFoldedAffineApply(
        builder, builder.getLoc(), (builder.getAffineSymbolExpr(0) * times).floorDiv(over),
        {sizes.back()});
    return sizes;
  }

  template <typename Op, typename... Arguments>
  Op create(Arguments &&...arguments) {
    return builder.create<Op>(original->getResultTypes(), std::forward<Arguments>(arguments)...);
  }

  template <typename Scan, typename Op, typename... Modes>
  Operation *scan(Op op, Modes... modes) {
    return create<Scan>(op.getInput(), emptyResultsLike(op.getInput())[0], Value(), op.getCumDims(),
                        op.getReverse(), modes...);
  }

  Operation *debug(StringRef kind, StringRef text, bool hex, Value shown) {
    return create<hivm::DebugOp>(kind, text, hex, shown, nullptr, nullptr);
  }

  Operation *convert(hfusion::SortOp op) {
    return create<hivm::VSortOp>(op.getSrc(), emptyResultsLike(op.getSrc()), Value(),
                                 op.getDescending(), op.getSortAxis());
  }

  Operation *convert(hfusion::GatherOp op) {
    return create<hivm::VGatherOp>(op.getSrc(), op.getIndex(), op.getInit(), Value(),
                                   op.getAxisAttr());
  }

  Operation *convert(hfusion::GatherMaskOp op) {
    return create<hivm::VGatherMaskOp>(op.getSrc(), op.getMask(), op.getInit());
  }

  Operation *convert(hfusion::FlipOp op) {
    return create<hivm::VFlipOp>(op.getInput(), emptyResultsLike(op.getInput())[0],
                                 op.getFlipAxis());
  }

  Operation *convert(hfusion::InterleaveOp op) {
    unsigned channels = op.getInput().size();
    Value destination = emptyResults(withLastAxisScaled(op.getInput()[0], channels, 1))[0];
    return create<hivm::VInterleaveOp>(op.getInput(), destination, Value(), channels);
  }

  Operation *convert(hfusion::DeinterleaveOp op) {
    auto channel = static_cast<int64_t>(op.getChannelIndex());
    return create<hivm::VDeinterleaveOp>(
        op.getInput(), emptyResults(withLastAxisScaled(op.getInput(), 1, 2)), 2,
        channel < 0 ? hivm::DeinterleaveMode::ALL_CHANNELS : hivm::DeinterleaveMode(channel));
  }

  Operation *convert(hfusion::ArangeOp op) {
    return create<hivm::VArangeOp>(op.getInit(), op.getOffset(), op.getStrides());
  }

  Operation *convert(hfusion::AtomicCasOp op) {
    return create<hivm::AtomicCasOp>(op.getInput(), op.getDst());
  }

  Operation *convert(hfusion::AtomicXchgOp op) {
    return create<hivm::AtomicXchgOp>(op.getInput(), op.getDst(), op.getMask());
  }

  Operation *convert(hfusion::AtomicRMWOp op) {
    return create<hivm::AtomicRMWOp>(op.getInput(), op.getDst(),
                                     *hivm::symbolizeAtomicKind(stringifyEnum(op.getAtomicKind())));
  }

  Operation *convert(tensor::PadOp op) {
    Value value = op.getConstantPaddingValue();
    if (!value)
      return nullptr;
    if (op.getRegion().isAncestor(value.getParentRegion()))
      value = builder.clone(*value.getDefiningOp())->getResult(0);
    Value destination = emptyResult();
    return destination ? create<hivm::VPadOp>(op.getSource(), destination, value, op.getLow(),
                                              op.getHigh(), op.getStaticLow(), op.getStaticHigh())
                       : nullptr;
  }

  Operation *convert(tensor::ConcatOp op) {
    return create<hivm::VConcatOp>(op.getDim(), op.getInputs(), emptyResult());
  }

  Operation *convert(hfusion::ReduceWithIndexOp op) {
    StringRef kind = stringifyEnum(op.getReduceKind());
    bool isMax = kind.starts_with("max"), isUnsigned = kind.ends_with("ui") || op.getUnsignedSrc();
    bool takesFirst = op.getTieBreakLeft().value_or(true);
    Value source = op.getInputs().front();
    SmallVector<bool> isReduced(cast<ShapedType>(source.getType()).getRank());
    Sizes sizes = sizesOf(builder, source);
    for (int64_t axis : op.getDimensions()) {
      isReduced[axis] = true;
      sizes[axis] = builder.getIndexAttr(1);
    }
    SmallVector<Value> destinations = llvm::map_to_vector(op.getInits(), [&](Value init) {
      // What the destination held does not count.
      return isa<MemRefType>(init.getType())
                 ? insertUnitAxes(builder, op.getLoc(), init, isReduced)
                 : createTemporary(builder, op, sizes, getElementTypeOrSelf(init));
    });
    using enum hivm::ReduceOperation;
    auto reduce = builder.create<hivm::VReduceOp>(
        source, destinations, isMax ? max_with_index : min_with_index, op.getDimensions());
    reduce.setTieBreakLeft(takesFirst);
    if (isUnsigned)
      reduce.setUnsignedSrc(true);
    if (op.getInputs().size() == 2)
      reduce.getIndicesMutable().assign(op.getInputs().back());

    for (Value result : reduce.getResults())
      results.push_back(dropUnitAxes(builder, op.getLoc(), result, isReduced));
    return reduce;
  }

  Operation *original;
  ImplicitLocOpBuilder builder;
};

} // namespace

bool isSpecialOp(Operation *op) {
  using namespace hfusion;
  return isa<ReduceWithIndexOp, CumsumOp, CumprodOp, CummaxOp, CumminOp, SortOp, GatherOp,
             GatherMaskOp, FlipOp, InterleaveOp, DeinterleaveOp, ArangeOp, AtomicCasOp,
             AtomicXchgOp, AtomicRMWOp, PrintOp, AssertOp, BarrierOp, tensor::PadOp,
             tensor::ConcatOp>(op);
}

FailureOr<Operation *> convertSpecialOp(Operation *op, RewriterBase &rewriter) {
  SpecialConverter converter(op, rewriter);
  Operation *converted = converter.convert();
  if (!converted)
    return op->emitOpError("has no form in HIVM");
  SmallVector<Value> &results = converter.results;
  if (results.empty())
    results = converted->getResults();
  rewriter.setInsertionPoint(op);
  for (auto [result, type] : llvm::zip(results, op->getResultTypes()))
    if (result.getType() != type)
      result = rewriter.create<tensor::CastOp>(op->getLoc(), type, result);
  rewriter.replaceOp(op, results);
  return converted;
}

} // namespace foothill
