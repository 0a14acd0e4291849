// The elementwise ops, broadcasts, transposes and reductions of hfusion and hivm.
#include "compiler/Conversion/Generalize/Rewrites.h"
#include "compiler/Dialect/Foothill/Foothill.h"
#include "compiler/Dialect/HFusion/HFusion.h"
#include "compiler/Dialect/HIVM/HIVM.h"
#include "compiler/Support/IR.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace foothill::arrays {

static bool hasUnsignedType(Value value) { return getElementTypeOrSelf(value).isUnsignedInteger(); }

static Values convertEach(Builder &b, ValueRange values, Type type, bool isUnsigned) {
  // Implicit casts are those of C.
  return llvm::map_to_vector(values, [&](Value value) {
    bool truncates = isa<FloatType>(value.getType()) && !isa<FloatType>(type);
    return convert(b, value, type,
                   {truncates ? Rounding::TowardZero : Rounding::NearestEven, !truncates,
                    isUnsigned, isUnsigned});
  });
}

/// `name` of the inputs among `elements`, which end with the output. A test gives 0 or 1.
static Values applyNamed(Builder &b, StringRef name, ValueRange elements, bool isUnsigned,
                         bool isTest = false) {
  Type type = elements.back().getType();
  ValueRange inputs = elements.drop_back();
  if (name == "select" && inputs.size() == 3) {
    Values choices = convertEach(b, inputs.drop_front(), type, isUnsigned);
    return {
        b.create<arith::SelectOp>(convert(b, inputs[0], b.getI1Type()), choices[0], choices[1])};
  }
  Values operands = convertEach(b, inputs, isTest ? inputs[0].getType() : type, isUnsigned);
  Value result = applyFunction(b, name, operands, isUnsigned);
  return {result ? convert(b, result, type) : result};
}

static Value reinterpret(Builder &b, Value value, Type type) {
  if (value.getType().getIntOrFloatBitWidth() != type.getIntOrFloatBitWidth())
    return nullptr;
  return value.getType() == type ? value : b.create<arith::BitcastOp>(type, value);
}

static Value castElement(Builder &b, Value value, Type type, CastMode mode) {
  if (value.getType() == type && isa<FloatType>(type))
    return b.create<ConvertOp>(type, value, mode.rounding);
  if (value.getType() == type && mode.unsignedSource != mode.unsignedResult && !mode.wrap)
    return b.create<ConvertOp>(type, value, mode.rounding, false, mode.unsignedSource,
                               mode.unsignedResult);
  return convert(b, value, type, mode);
}

static CastMode castModeOf(StringRef rounding, bool isUnsigned, Value source, Value result) {
  CastMode mode = castModeNamed(rounding);
  mode.unsignedSource = isUnsigned || hasUnsignedType(source);
  mode.unsignedResult = isUnsigned || hasUnsignedType(result);
  return mode;
}

static Value castElement(Builder &b, hfusion::CastOp op, Value value, Type type) {
  using hfusion::UnsignedMode;
  if (op.getCast() == hfusion::TypeFn::bitcast)
    return reinterpret(b, value, type);
  CastMode mode =
      castModeOf(stringifyEnum(op.getRoundMode()), op.getCast() == hfusion::TypeFn::cast_unsigned,
                 op.getInputs()[0], op.getOutputs()[0]);
  if (UnsignedMode signs = op.getUnsignedMode(); signs != UnsignedMode::SI2SI) {
    mode.unsignedSource = signs != UnsignedMode::SI2UI;
    mode.unsignedResult = signs != UnsignedMode::UI2SI;
  }
  // With overflow, an integer keeps its low bits. A float first saturates at 32 bits or more.
  if (op.getEnableOverflow() && !op.getEnableSaturate() && !mode.wrap && type.isInteger() &&
      !type.isInteger(1)) {
    if (isa<FloatType>(value.getType()) && type.getIntOrFloatBitWidth() < 32)
      value = convert(b, value, b.getI32Type(), {mode.rounding});
    mode.wrap = value.getType().isInteger();
  }
  return castElement(b, value, type, mode);
}

static Values multiplyWide(Builder &b, ValueRange elements, bool isUnsigned) {
  if (elements.size() != 4 || !elements[0].getType().isInteger() ||
      !llvm::all_equal(elements.getTypes()))
    return {};
  if (isUnsigned)
    return b.create<arith::MulUIExtendedOp>(elements[0], elements[1]).getResults();
  return b.create<arith::MulSIExtendedOp>(elements[0], elements[1]).getResults();
}

static LogicalResult generalizeArange(Rewrite &rewrite, Value output, Value offset,
                                      ValueRange strides) {
  Builder &b = rewrite.b;
  return rewrite.withGeneric({}, output, [&](ValueRange elements) {
    Value sum = offset ? offset : asIndex(b, b.getIndexAttr(0));
    for (auto [axis, stride] : llvm::enumerate(strides.take_front(rankOf(output))))
      sum = b.createOrFold<arith::AddIOp>(
          b.createOrFold<arith::MulIOp>(b.create<linalg::IndexOp>(axis), stride), sum);
    Type type = elements[0].getType();
    Type whole = type.isInteger() ? type : b.getI32Type();
    return Values{convert(b, b.create<arith::IndexCastOp>(whole, sum), type)};
  });
}

/// An op that names no outputs. Its operands are tensors of one shape, or scalars.
static LogicalResult generalizeValueOp(Rewrite &rewrite, Body body) {
  auto &[op, rewriter, b] = rewrite;
  Value first = op->getOperand(0);
  if (!isa<TensorType>(first.getType())) {
    Values elements = op->getOperands();
    elements.append(op->getNumResults(), first);
    Values results = body(elements);
    if (results.empty())
      return op->emitOpError("is not supported on these types");
    rewriter.replaceOp(op, results);
    return success();
  }
  Values outputs;
  for (Value result : op->getResults())
    outputs.push_back(emptyTensor(b, extentsOf(b, first), getElementTypeOrSelf(result)));
  return rewrite.withGeneric(op->getOperands(), outputs, body);
}

/// Each bin looks at every element.
static LogicalResult generalizeHistogram(Rewrite &rewrite, hfusion::HistogramOp op) {
  Builder &b = rewrite.b;
  RankedTensorType bins = op.getType();
  if (bins.getRank() != 1 || !bins.hasStaticShape())
    return op.emitOpError("needs one row of bins, of known length");
  Values inputs = op->getOperands();
  AffineMap all = b.getMultiDimIdentityMap(rankOf(op.getInput()) + 1);
  SmallVector<AffineMap> maps(inputs.size(), all.dropResult(0));
  maps.push_back(all.getMajorSubMap(1));
  Value counts = zeros(b, {b.getIndexAttr(bins.getDimSize(0))}, bins.getElementType());
  auto count = [&](ValueRange elements) {
    Type type = elements[0].getType().isInteger(64) ? b.getI64Type() : b.getI32Type();
    Value value = convert(b, elements[0], type, {.unsignedSource = true});
    Value bin = b.create<arith::IndexCastOp>(type, b.create<linalg::IndexOp>(0));
    Value hits = applyFunction(b, "eq", {value, bin});
    if (op.getMask())
      hits = applyFunction(b, "and", {hits, convert(b, elements[1], b.getI1Type())});
    return Values{
        applyFunction(b, "add", {convert(b, hits, elements.back().getType()), elements.back()})};
  };
  return rewrite.withGeneric(inputs, counts, count, maps);
}

Outcome generalizeHFusionOp(Rewrite &rewrite) {
  using namespace hfusion;
  Builder &b = rewrite.b;
  auto named = [&](auto op, StringRef name, bool isUnsigned, bool isTest = false) {
    isUnsigned |= hasUnsignedType(op.getInputs().back());
    return rewrite.withGeneric(op.getInputs(), op.getOutputs(), [&](ValueRange elements) {
      return applyNamed(b, name, elements, isUnsigned, isTest);
    });
  };
  return TypeSwitch<Operation *, Outcome>(rewrite.op)
      .Case<ElemwiseUnaryOp, ElemwiseBinaryOp, ElemwiseTernaryOp>([&](auto op) {
        return named(op, stringifyEnum(op.getFun()), op.getCast() == TypeFn::cast_unsigned);
      })
      .Case([&](CompareOp op) { return named(op, stringifyEnum(op.getCompareFn()), false, true); })
      .Case([&](SelectOp op) { return named(op, "select", false); })
      .Case([&](CastOp op) {
        return rewrite.withGeneric(op.getInputs(), op.getOutputs(), [&](ValueRange elements) {
          return Values{castElement(b, op, elements[0], elements[1].getType())};
        });
      })
      .Case([&](BitcastOp op) {
        return rewrite.withGeneric(op.getInputs(), op.getOutputs(), [&](ValueRange elements) {
          return Values{reinterpret(b, elements[0], elements[1].getType())};
        });
      })
      .Case([&](ArangeOp op) {
        return generalizeArange(rewrite, op.getInit(), op.getOffset(), op.getStrides());
      })
      .Case([&](AddOp op) {
        return generalizeValueOp(rewrite, [&](ValueRange elements) {
          return applyNamed(b, "add", elements, hasUnsignedType(op));
        });
      })
      .Case<IsInfOp, IsNanOp, IsFiniteOp, SignBitOp, HypotOp, NextAfterOp, ErfInvOp, CylBesselI0Op>(
          [&](Operation *op) {
            return generalizeValueOp(rewrite, [&](ValueRange elements) {
              return applyNamed(b, op->getName().stripDialect(), elements, false, true);
            });
          })
      .Case([&](HistogramOp op) { return generalizeHistogram(rewrite, op); })
      .Case<MulExtOp, MulExtUiOp>([&](Operation *op) {
        return generalizeValueOp(rewrite, [&](ValueRange elements) {
          return multiplyWide(b, elements, isa<MulExtUiOp>(op));
        });
      })
      .Default([](Operation *) { return std::nullopt; });
}

static Values applyElementwise(Builder &b, hivm::ElementwiseOpInterface op, ValueRange elements) {
  using namespace hivm;
  auto saysUnsigned = [&](StringRef name) {
    auto isSigned = op->getAttrOfType<BoolAttr>(name);
    return isSigned && !isSigned.getValue();
  };
  bool isUnsigned =
      saysUnsigned("is_signed") || saysUnsigned("isSigned") || hasUnsignedType(op.getSrc().back());
  if (isa<VMulExtOp, VMulExtUiOp>(*op))
    return multiplyWide(b, elements, isUnsigned || isa<VMulExtUiOp>(*op));
  if (auto cast = dyn_cast<VCastOp>(*op)) {
    if (cast.getCast() == TypeFn::bitcast)
      return {reinterpret(b, elements[0], elements[1].getType())};
    return {castElement(b, elements[0], elements[1].getType(),
                        castModeOf(stringifyEnum(cast.getRoundMode()),
                                   cast.getCast() == TypeFn::cast_unsigned, op.getSrc()[0],
                                   op.getDst()[0]))};
  }
  if (auto compare = dyn_cast<VCmpOp>(*op))
    return applyNamed(b, stringifyEnum(compare.getCompareMode()), elements, isUnsigned, true);
  StringRef name = isa<VSelOp>(*op) ? "select" : op->getName().getStringRef().rsplit('.').second;
  return applyNamed(b, name, elements, isUnsigned, isa<VIsInfOp, VIsNanOp>(*op));
}

/// Axis i of `output` is axis `permutation[i]` of each input that is not a scalar.
static LogicalResult generalizePermuted(Rewrite &rewrite, ValueRange inputs, ValueRange outputs,
                                        ArrayRef<int64_t> permutation, Body body) {
  int64_t rank = rankOf(outputs[0]);
  if (permutation.empty())
    return rewrite.withGeneric(inputs, outputs, body);
  if (static_cast<int64_t>(permutation.size()) != rank || !isPermutationVector(permutation))
    return rewrite.op->emitOpError("needs a permutation of its ") << rank << " axes";
  MLIRContext *context = rewrite.b.getContext();
  AffineMap permuted = AffineMap::getPermutationMap(invertPermutationVector(permutation), context);
  SmallVector<AffineMap> maps;
  for (Value input : inputs)
    maps.push_back(rankOf(input) ? permuted : AffineMap::get(rank, 0, context));
  return rewrite.withGeneric(inputs, outputs, body, maps);
}

/// The identity map, but 0 on `axes`.
static AffineMap pinnedMap(Builder &b, int64_t rank, ArrayRef<int64_t> axes) {
  SmallVector<AffineExpr> results;
  for (int64_t axis = 0; axis < rank; ++axis)
    results.push_back(llvm::is_contained(axes, axis) ? b.getAffineConstantExpr(0)
                                                     : b.getAffineDimExpr(axis));
  return AffineMap::get(rank, 0, results, b.getContext());
}

static LogicalResult generalizeReduce(Rewrite &rewrite, hivm::VReduceOp op) {
  Builder &b = rewrite.b;
  StringRef name = stringifyEnum(op.getArith().getReduceOp());
  Value source = op.getSrc(), output = op.getDst()[0];
  bool isUnsigned = op.getUnsignedSrc() || hasUnsignedType(source);
  Type type = signlessOf(getElementTypeOrSelf(output));
  Value identity = identityOf(b, name, type, isUnsigned);
  int64_t rank = rankOf(source);
  auto combine = [&](ValueRange elements) {
    return Values{applyFunction(b, name, convertEach(b, elements, type, isUnsigned), isUnsigned)};
  };
  SmallVector<AffineMap> maps = {b.getMultiDimIdentityMap(rank),
                                 pinnedMap(b, rank, op.getReduceDims())};
  if (isa<MemRefType>(source.getType()) && isa<MemRefType>(output.getType()))
    return rewrite.withGeneric(source, fill(b, output, identity), combine, maps);

  // On tensors the reduced axes are dropped and put back, as they are around linalg.reduce.
  Extents kept;
  for (auto [axis, extent] : llvm::enumerate(extentsOf(b, source)))
    if (!llvm::is_contained(op.getReduceDims(), axis))
      kept.push_back(extent);
  maps[1] = maps[0].dropResults(
      llvm::to_vector(llvm::make_filter_range(llvm::seq(rank), [&](int64_t axis) {
        return llvm::is_contained(op.getReduceDims(), axis);
      })));
  Value start = fill(b, emptyTensor(b, kept, getElementTypeOrSelf(output)), identity);
  auto generic = makeGeneric(b, asTensor(b, source), start, maps, combine);
  if (!generic)
    return op.emitOpError("is not supported on these element types");
  return rewrite.withTensors(output, reshape(b, generic.getResult(0), extentsOf(b, output)));
}

Outcome generalizeHIVMOp(Rewrite &rewrite) {
  using namespace hivm;
  Builder &b = rewrite.b;
  auto copy = [&](ValueRange elements) {
    return convertEach(b, elements[0], elements[1].getType(), false);
  };
  return TypeSwitch<Operation *, Outcome>(rewrite.op)
      .Case([&](ElementwiseOpInterface op) {
        return generalizePermuted(
            rewrite, op.getSrc(), op.getDst(), op.getTranspose(),
            [&](ValueRange elements) { return applyElementwise(b, op, elements); });
      })
      .Case([&](VTransposeOp op) {
        return generalizePermuted(rewrite, op.getSrc(), op.getDst(), op.getPermutation(), copy);
      })
      .Case([&](VBrcOp op) {
        int64_t rank = rankOf(op.getSrc());
        if (rank == 0 || rank != rankOf(op.getDst()) || op.getBroadcastDims().empty())
          return rewrite.withGeneric(op.getSrc(), op.getDst(), copy);
        return rewrite.withGeneric(op.getSrc(), op.getDst(), copy,
                                   pinnedMap(b, rank, op.getBroadcastDims()));
      })
      .Case([&](VArangeOp op) {
        return generalizeArange(rewrite, op.getDst(), op.getOffset(), op.getStrides());
      })
      .Case([&](VMulextendedOp op) {
        return rewrite.withGeneric(op.getSrc(), op.getDst(), [&](ValueRange elements) {
          return multiplyWide(b, elements, /*isUnsigned=*/true);
        });
      })
      .Case([&](VReduceOp op) -> Outcome {
        return op.isWithIndex() ? std::nullopt : Outcome(generalizeReduce(rewrite, op));
      })
      .Case([&](BitcastOp op) -> Outcome {
        if (!isa<TensorType>(op.getSrc().getType()))
          return std::nullopt;
        return generalizeValueOp(rewrite, [&](ValueRange elements) {
          return Values{reinterpret(b, elements[0], elements[1].getType())};
        });
      })
      .Default([](Operation *) { return std::nullopt; });
}

} // namespace foothill::arrays
