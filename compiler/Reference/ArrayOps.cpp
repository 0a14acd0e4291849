// Scans, sorts, gathers and the other array ops that are no linalg.generic, as loops and slices.
#include "compiler/Dialect/HFusion/HFusion.h"
#include "compiler/Dialect/HIVM/HIVM.h"
#include "compiler/Reference/Lowering.h"
#include "compiler/Support/IR.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace foothill::arrays;

namespace foothill::reference {
namespace {

/// An array as a matrix whose rows run along some of its axes.
struct Rows {
  Rows(Builder &b, Value array, ArrayRef<int64_t> axes) : b(b) {
    int64_t rank = rankOf(array);
    auto along = llvm::map_to_vector(axes, [&](int64_t axis) { return (axis + rank) % rank; });
    for (int64_t axis = 0; axis < rank; ++axis)
      if (!llvm::is_contained(along, axis))
        order.push_back(axis);
    size_t across = order.size();
    llvm::append_range(order, along);
    permuted = applyPermutation(extentsOf(b, array), order);
    for (auto [axis, extent] : llvm::enumerate(permuted)) {
      OpFoldResult &total = shape[axis >= across];
      total = compute(b, b.getAffineSymbolExpr(0) * b.getAffineSymbolExpr(1), {total, extent});
    }
    matrix = toMatrix(array);
  }

  Value toMatrix(Value array) { return reshape(b, transpose(b, asTensor(b, array), order), shape); }
  Value toArray(Value buffer) {
    return transpose(b, reshape(b, asTensor(b, buffer), permuted), invertPermutationVector(order));
  }
  Value at(Value row, Value column) {
    return b.create<tensor::ExtractOp>(matrix, ValueRange{row, column});
  }

  Builder &b;
  SmallVector<int64_t> order;
  Extents permuted, shape{b.getIndexAttr(1), b.getIndexAttr(1)};
  Value matrix;
};

Value index(Builder &b, int64_t value) { return asIndex(b, b.getIndexAttr(value)); }

Value mirrored(Builder &b, Value position, OpFoldResult extent) {
  return asIndex(
      b, compute(b, b.getAffineSymbolExpr(0) - b.getAffineSymbolExpr(1) - 1, {extent, position}));
}

/// Without a sign, and for a narrow float in f32.
Value working(Builder &b, Value value, bool widens = false) {
  Type type = signlessOf(value.getType());
  if (widens && isa<FloatType>(type) && type.getIntOrFloatBitWidth() < 32)
    type = b.getF32Type();
  return convert(b, value, type, {.wrap = type.isInteger()});
}

void put(Builder &b, Value value, Value buffer, ValueRange position) {
  Type type = getElementTypeOrSelf(buffer);
  value = convert(b, convert(b, value, signlessOf(type), {.wrap = true}), type, {.wrap = true});
  b.create<memref::StoreOp>(value, buffer, position);
}

Value scan(Builder &b, Operation *op, Value source, Type element, ArrayRef<int64_t> axes,
           bool reverse) {
  StringRef name = op->getName().getStringRef().rsplit("cum").second;
  auto propagates = op->getAttrOfType<BoolAttr>("propagate_nan");
  bool skipsNan = propagates && !propagates.getValue() && isa<FloatType>(element);
  bool isUnsigned = element.isUnsignedInteger();
  Rows rows(b, convertAll(b, asTensor(b, source), element), axes);
  Value result = newBuffer(b, rows.shape, element);
  Value total = newBuffer(b, {}, working(b, constant(b, signlessOf(element), 0), true).getType());
  forEach(b, rows.shape, [&](Values position) {
    Value column = reverse ? mirrored(b, position[1], rows.shape[1]) : position[1];
    Value next = working(b, rows.at(position[0], column), true);
    Value combined = applyFunction(b, (name + (skipsNan ? "numf" : "")).str(),
                                   {b.create<memref::LoadOp>(total), next}, isUnsigned);
    next = b.create<arith::SelectOp>(applyFunction(b, "eq", {position[1], index(b, 0)}), next,
                                     combined);
    put(b, next, total, {});
    put(b, next, result, {position[0], column});
  });
  return rows.toArray(result);
}

/// The sorted values and, if `types` has a second, their former positions.
Values sort(Builder &b, Value source, TypeRange types, int64_t axis, bool descending) {
  Rows rows(b, source, axis);
  Type element = getElementTypeOrSelf(source), i64 = b.getI64Type();
  Type keyType = isa<FloatType>(element) ? b.getF64Type() : i64;
  Value keys = newBuffer(b, {rows.shape[1]}, keyType), order = newBuffer(b, {rows.shape[1]}, i64);
  auto outputs = llvm::map_to_vector(
      types, [&](Type type) { return newBuffer(b, rows.shape, getElementTypeOrSelf(type)); });
  forEach(b, {rows.shape[0]}, [&](Values row) {
    forEach(b, {rows.shape[1]}, [&](Values column) {
      Value key = working(b, rows.at(row[0], column[0]));
      put(b, convert(b, key, keyType, {.unsignedSource = element.isUnsignedInteger()}), keys,
          column);
    });
    call(b, keyType == i64 ? "sortIntegers" : "sortFloats", {},
         {addressOf(b, keys), addressOf(b, order), convert(b, asIndex(b, rows.shape[1]), i64),
          constant(b, i64, descending)});
    forEach(b, {rows.shape[1]}, [&](Values column) {
      Value former = b.create<memref::LoadOp>(order, column);
      put(b, rows.at(row[0], asIndex(b, former)), outputs[0], {row[0], column[0]});
      if (outputs.size() > 1)
        put(b, former, outputs[1], {row[0], column[0]});
    });
  });
  return llvm::map_to_vector(outputs, [&](Value buffer) { return rows.toArray(buffer); });
}

struct Extreme {
  bool largest, takesLast, isUnsigned;
};

/// A NaN beats every number. `labels`, if not null, stand in for the positions.
Values findExtreme(Builder &b, Value source, Value labels, ValueRange outputs,
                   ArrayRef<int64_t> axes, Extreme wanted) {
  Rows rows(b, source, axes);
  Value labelRows = labels ? rows.toMatrix(labels) : labels;
  auto results = llvm::map_to_vector(outputs, [&](Value output) {
    return newBuffer(b, {rows.shape[0]}, getElementTypeOrSelf(output));
  });
  Value winner = newBuffer(b, {}, b.getIndexType());
  bool isUnsigned = wanted.isUnsigned || getElementTypeOrSelf(source).isUnsignedInteger();
  auto apply = [&](StringRef name, ValueRange operands) {
    return applyFunction(b, name, operands, isUnsigned);
  };
  auto beats = [&](Value first, Value second) {
    Value isNanAlone = apply("and", {apply("ne", {first, first}), apply("eq", {second, second})});
    return apply("or", {apply(wanted.largest ? "gt" : "lt", {first, second}), isNanAlone});
  };
  forEach(b, {rows.shape[0]}, [&](Values row) {
    put(b, index(b, 0), winner, {});
    forEach(b, {rows.shape[1]}, [&](Values column) {
      Value holder = b.create<memref::LoadOp>(winner);
      Value best = working(b, rows.at(row[0], holder)),
            next = working(b, rows.at(row[0], column[0]));
      Value wins = wanted.takesLast ? apply("not", beats(best, next)) : beats(next, best);
      put(b, b.create<arith::SelectOp>(wins, column[0], holder), winner, {});
    });
    Value column = b.create<memref::LoadOp>(winner);
    put(b, rows.at(row[0], column), results[0], row);
    if (labelRows)
      column = b.create<tensor::ExtractOp>(labelRows, ValueRange{row[0], column});
    put(b, working(b, column), results[1], row);
  });
  for (auto [result, output] : llvm::zip(results, outputs))
    result = reshape(b, asTensor(b, result), extentsOf(b, output));
  return results;
}

/// A tensor whose element at each position is that of `source` where `move` leaves the position.
Value rearrange(Builder &b, Value source, const Extents &extents,
                function_ref<void(Values &)> move) {
  source = asTensor(b, source);
  return generate(b, extents, getElementTypeOrSelf(source), [&](Values position) {
    move(position);
    return working(b, b.create<tensor::ExtractOp>(source, position));
  });
}

Value gather(Builder &b, Value source, Value indices, int64_t axis) {
  axis = (axis + rankOf(source)) % rankOf(source);
  indices = asTensor(b, indices);
  Value last = mirrored(b, index(b, 0), extentsOf(b, source)[axis]);
  return rearrange(b, source, extentsOf(b, indices), [&](Values &position) {
    Value wanted = asIndex(b, working(b, b.create<tensor::ExtractOp>(indices, position)));
    position[axis] = b.create<arith::MinUIOp>(wanted, last);
  });
}

/// The elements at which `mask` is set, at the front of the first output, and their number.
Values pack(Builder &b, Value source, Value mask, ValueRange outputs) {
  Rows values(b, source, llvm::to_vector(llvm::seq(rankOf(source))));
  Value flags = values.toMatrix(mask), zero = index(b, 0);
  Value packed = newBuffer(b, values.shape, getElementTypeOrSelf(source));
  store(b, values.toMatrix(outputs[0]), packed);
  Value count = newBuffer(b, {}, b.getIndexType());
  put(b, zero, count, {});
  forEach(b, values.shape, [&](Values position) {
    Value flag = working(b, b.create<tensor::ExtractOp>(flags, position));
    b.setInsertionPointToStart(
        b.create<scf::IfOp>(convert(b, flag, b.getI1Type()), false).thenBlock());
    Value next = b.create<memref::LoadOp>(count);
    put(b, values.at(zero, position[1]), packed, {zero, next});
    put(b, b.create<arith::AddIOp>(next, index(b, 1)), count, {});
  });
  Values results = {values.toArray(packed)};
  for (Value output : outputs.drop_front()) {
    Type type = getElementTypeOrSelf(output);
    Value total = convert(b, b.create<memref::LoadOp>(count), signlessOf(type), {.wrap = true});
    results.push_back(fill(b, emptyTensor(b, extentsOf(b, output), type), total));
  }
  return results;
}

Value flip(Builder &b, Value source, int64_t axis) {
  axis = (axis + rankOf(source)) % rankOf(source);
  Extents extents = extentsOf(b, source);
  return rearrange(b, source, extents, [&](Values &position) {
    position[axis] = mirrored(b, position[axis], extents[axis]);
  });
}

Values deinterleave(Builder &b, Value source, size_t outputs, int64_t channels, int64_t first) {
  Extents extents = extentsOf(b, source);
  AffineExpr x = b.getAffineSymbolExpr(0);
  extents.back() = compute(b, x.floorDiv(channels), extents.back());
  Values results;
  for (int64_t channel = first; results.size() < outputs; ++channel)
    results.push_back(rearrange(b, source, extents, [&](Values &position) {
      position.back() = asIndex(b, compute(b, x * channels + channel, {position.back()}));
    }));
  return results;
}

/// The parts along `axis`: one after another, or taking turns.
Value join(Builder &b, ValueRange parts, int64_t axis, bool takeTurns) {
  AffineExpr sum = b.getAffineSymbolExpr(0) + b.getAffineSymbolExpr(1);
  Extents extents = extentsOf(b, parts[0]);
  for (Value part : parts.drop_front())
    extents[axis] = compute(b, sum, {extents[axis], extentsOf(b, part)[axis]});
  Value result = emptyTensor(b, extents, getElementTypeOrSelf(parts[0]));
  Extents offsets(extents.size(), b.getIndexAttr(0)), strides(extents.size(), b.getIndexAttr(1));
  strides[axis] = b.getIndexAttr(takeTurns ? parts.size() : 1);
  for (Value part : parts) {
    Extents sizes = extentsOf(b, part);
    result = b.create<tensor::InsertSliceOp>(asTensor(b, part), result, offsets, sizes, strides);
    offsets[axis] = compute(b, sum, {offsets[axis], takeTurns ? b.getIndexAttr(1) : sizes[axis]});
  }
  return result;
}

Outcome lowerHFusion(Rewrite &rewrite) {
  using namespace hfusion;
  Builder &b = rewrite.b;
  auto give = [&](ValueRange results) { return rewrite.withTensors({}, results); };
  return TypeSwitch<Operation *, Outcome>(rewrite.op)
      .Case<CumsumOp, CumprodOp, CummaxOp, CumminOp>([&](auto op) {
        return give(scan(b, op, op.getInput(), op.getType().getElementType(), op.getCumDims(),
                         op.getReverse()));
      })
      .Case([&](SortOp op) {
        return give(
            sort(b, op.getSrc(), op.getResultTypes(), op.getSortAxis(), op.getDescending()));
      })
      .Case([&](ReduceWithIndexOp op) {
        StringRef kind = stringifyEnum(op.getReduceKind());
        Extreme wanted = {kind.starts_with("max"), !op.getTieBreakLeft().value_or(true),
                          op.getUnsignedSrc() || kind.ends_with("ui")};
        Value labels = op.getInputs().size() > 1 ? op.getInputs()[1] : Value();
        return rewrite.withTensors(
            op.getInits(),
            findExtreme(b, op.getInputs()[0], labels, op.getInits(), op.getDimensions(), wanted));
      })
      .Case([&](GatherOp op) {
        return rewrite.withTensors(op.getInit(),
                                   gather(b, op.getSrc(), op.getIndex(), op.getAxis()));
      })
      .Case([&](GatherMaskOp op) {
        return rewrite.withTensors(op.getInit(), pack(b, op.getSrc(), op.getMask(), op.getInit()));
      })
      .Case([&](FlipOp op) { return give(flip(b, op.getInput(), op.getFlipAxis())); })
      .Case([&](InterleaveOp op) { return give(join(b, op.getInput(), rankOf(op) - 1, true)); })
      .Case([&](DeinterleaveOp op) {
        return give(
            deinterleave(b, op.getInput(), op.getNumResults(), 2, op.getChannelIndex() == 1));
      })
      .Case([&](tensor::ConcatOp op) { return give(join(b, op.getInputs(), op.getDim(), false)); })
      .Default([](Operation *) { return std::nullopt; });
}

Outcome lowerHIVM(Rewrite &rewrite) {
  using namespace hivm;
  Builder &b = rewrite.b;
  auto give = [&](ValueRange results) {
    return rewrite.withTensors(cast<DestinationStyleOpInterface>(rewrite.op).getDpsInits(),
                               results);
  };
  return TypeSwitch<Operation *, Outcome>(rewrite.op)
      .Case<VCumsumOp, VCumprodOp, VCummaxOp, VCumminOp>([&](auto op) {
        return give(scan(b, op, op.getSrc(), getElementTypeOrSelf(op.getDst()), op.getCumDims(),
                         op.getReverse()));
      })
      .Case([&](VSortOp op) {
        return give(
            sort(b, op.getSrc(), op.getDst().getTypes(), op.getSortAxis(), op.getDescending()));
      })
      .Case([&](VReduceOp op) {
        Extreme wanted = {stringifyEnum(op.getArith().getReduceOp()).starts_with("max"),
                          op.takesLast(), op.getUnsignedSrc()};
        return give(
            findExtreme(b, op.getSrc(), op.getIndices(), op.getDst(), op.getReduceDims(), wanted));
      })
      .Case([&](VGatherOp op) {
        return give(gather(b, op.getSrc(), op.getIndices(), op.getGatherAxis().value_or(-1)));
      })
      .Case([&](VGatherMaskOp op) { return give(pack(b, op.getSrc(), op.getMask(), op.getDst())); })
      .Case([&](VFlipOp op) { return give(flip(b, op.getSrc(), op.getFlipAxis())); })
      .Case([&](VInterleaveOp op) {
        return give(join(b, op.getSrc(), rankOf(op.getDst()) - 1, true));
      })
      .Case([&](VConcatOp op) { return give(join(b, op.getSrc(), op.getDim(), false)); })
      .Case([&](VDeinterleaveOp op) {
        return give(deinterleave(b, op.getSrc(), op.getDst().size(), op.getChannelNum(),
                                 op.getIndexMode() == DeinterleaveMode::CHANNEL_1));
      })
      .Case([&](VPadOp op) {
        Value source = asTensor(b, op.getSrc());
        Value blank = emptyTensor(b, extentsOf(b, op.getDst()), getElementTypeOrSelf(source));
        return give(withPart(b, fill(b, blank, op.getPadValue()), source,
                             getMixedValues(op.getStaticLow(), op.getLow(), b)));
      })
      .Default([](Operation *) { return std::nullopt; });
}

} // namespace

LogicalResult lowerArrayOps(ModuleOp module) {
  IRRewriter rewriter(module.getContext());
  WalkResult result = module.getBody()->walk([&](Operation *op) -> WalkResult {
    Rewrite rewrite(op, rewriter);
    for (auto family : {lowerHFusion, lowerHIVM, lowerAtomic})
      if (Outcome outcome = family(rewrite))
        return *outcome;
    return success();
  });
  return failure(result.wasInterrupted());
}

} // namespace foothill::reference
