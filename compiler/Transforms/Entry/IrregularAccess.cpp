#include "compiler/Transforms/Entry/IrregularAccess.h"

#include "compiler/Conversion/Generalize/Arrays.h"
#include "compiler/Dialect/HACC/TargetOf.h"
#include "compiler/Dialect/HFusion/HFusion.h"
#include "compiler/Dialect/HIVM/RareOps.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace foothill {
namespace {
using arrays::rankOf;
using arrays::Values;

/// Builds the loops of one op. For each element of its tile, a callback adds up the offset in
/// memory and says under which conditions there is an access at all.
class AccessBuilder {
public:
  explicit AccessBuilder(Operation *op) : op(op), b(op->getLoc(), op) {}

  /// `other` fills the elements that are not loaded. Without it they stay as they were.
  template <typename Op>
  LogicalResult gather(Op load, Value memory, Value offsets) {
    if (!fits(load.getDst(), {offsets, load.getMask(), load.getOther()}))
      return refuseShapes();
    return build(memory, load.getDst(), true, load.getOther(),
                 [&] { follow(offsets, load.getMask()); });
  }

  LogicalResult scatter(Value memory, Value values, Value offsets, Value mask) {
    if (!fits(values, {offsets, mask}))
      return refuseShapes();
    return build(memory, values, false, nullptr, [&] { follow(offsets, mask); });
  }

  template <typename Op>
  LogicalResult strided(Op access, Value memory, Value tile, bool loads, Value other) {
    if (!hasOneForEachAxis(tile, {access.getStride(), access.getNumel()}))
      return refuseShapes();
    return build(memory, tile, loads, other, [&] {
      offset = asIndex(access.getOffset());
      for (auto [at, stride, count] : llvm::zip(position, access.getStride(), access.getNumel())) {
        requireBelow(at, count);
        advance(at, stride);
      }
    });
  }

  /// The tile lies at `starts` in an array that stops at `ends`, but on axis `dim` the elements of
  /// `index` say where. `index` has the tile's shape, or just that axis.
  struct Window {
    Value index, bound, dim;
    ValueRange strides, starts, ends;
  };

  LogicalResult alongAxis(Value memory, Value tile, bool loads, Window window, bool hasOneAxis) {
    std::optional<int64_t> dim = getConstantIntValue(window.dim);
    if (!dim || *dim < 0 || *dim >= rankOf(tile))
      return op->emitOpError("needs a constant axis, one of those of its tile");
    if (!hasOneForEachAxis(tile, {window.strides, window.starts, window.ends}) ||
        (hasOneAxis ? rankOf(window.index) != 1 : !fits(tile, {window.index})))
      return refuseShapes();
    return build(memory, tile, loads, nullptr, [&] {
      Values coordinates = within(window.starts, window.ends);
      coordinates[*dim] =
          chosen(window.index, hasOneAxis ? Values{position[*dim]} : position, window.bound);
      for (auto [coordinate, stride] : llvm::zip(coordinates, window.strides))
        advance(coordinate, stride);
    });
  }

  /// The rows of the table are as long as the whole result's last axis.
  template <typename Op>
  LogicalResult embed(Op load) {
    if (!hasOneForEachAxis(load.getDst(), {load.getOffsets(), load.getNumels()}) ||
        rankOf(load.getIndex()) + 1 != rankOf(load.getDst()))
      return refuseShapes();
    return build(load.getSrc(), load.getDst(), true, nullptr, [&] {
      offset = within(load.getOffsets(), load.getNumels()).back();
      advance(chosen(load.getIndex(), ValueRange(position).drop_back(), load.getBound()),
              load.getNumels().back());
    });
  }

private:
  LogicalResult refuseShapes() { return op->emitOpError("has operands whose shapes do not agree"); }

  static bool fits(Value tile, ArrayRef<Value> others) {
    return llvm::all_of(others, [&](Value other) {
      return !other || !isa<ShapedType>(other.getType()) ||
             succeeded(verifyCompatibleShape(tile.getType(), other.getType()));
    });
  }

  static bool hasOneForEachAxis(Value tile, ArrayRef<ValueRange> lists) {
    return llvm::all_of(lists, [&](ValueRange list) { return std::ssize(list) == rankOf(tile); });
  }

  Value constant(int64_t value) { return b.create<arith::ConstantIndexOp>(value); }

  Value asIndex(Value integer) {
    if (integer.getType().isIndex())
      return integer;
    if (integer.getType().isSignlessInteger())
      return b.createOrFold<arith::IndexCastOp>(b.getIndexType(), integer);
    isWellTyped = false;
    return constant(0);
  }

  Value elementOf(Value array, ValueRange at) {
    if (isa<TensorType>(array.getType()))
      return b.create<tensor::ExtractOp>(array, at);
    return isa<MemRefType>(array.getType()) ? b.create<memref::LoadOp>(array, at) : array;
  }

  void require(arith::CmpIPredicate predicate, Value left, Value right) {
    Value holds = b.createOrFold<arith::CmpIOp>(predicate, left, right);
    isAccessed = b.createOrFold<arith::AndIOp>(holds, isAccessed);
  }

  void requireBelow(Value index, Value end) {
    require(arith::CmpIPredicate::slt, index, asIndex(end));
  }

  void advance(Value steps, Value stride) {
    offset = b.createOrFold<arith::AddIOp>(b.createOrFold<arith::MulIOp>(steps, asIndex(stride)),
                                           offset);
  }

  void follow(Value offsets, Value mask) {
    offset = asIndex(elementOf(offsets, position));
    if (mask)
      require(arith::CmpIPredicate::ne, asIndex(elementOf(mask, position)), constant(0));
  }

  Values within(ValueRange starts, ValueRange ends) {
    Values coordinates;
    for (auto [at, start, end] : llvm::zip(position, starts, ends))
      requireBelow(coordinates.emplace_back(b.createOrFold<arith::AddIOp>(at, asIndex(start))),
                   end);
    return coordinates;
  }

  /// A negative index counts from the bound. One that is still outside is skipped.
  Value chosen(Value indices, ValueRange at, Value bound) {
    Value index = asIndex(elementOf(indices, at));
    index = b.create<arith::SelectOp>(
        b.create<arith::CmpIOp>(arith::CmpIPredicate::slt, index, constant(0)),
        b.create<arith::AddIOp>(index, asIndex(bound)), index);
    require(arith::CmpIPredicate::sge, index, constant(0));
    requireBelow(index, bound);
    return index;
  }

  /// Null unless the elements are in a row, or dense.
  Value flattened(Value memory) {
    auto type = dyn_cast<MemRefType>(memory.getType());
    if (!type || type.getRank() == 0 || (type.getRank() > 1 && !type.getLayout().isIdentity()))
      return nullptr;
    if (type.getRank() == 1)
      return memory;
    ReassociationIndices all = llvm::to_vector<2>(llvm::seq(type.getRank()));
    return b.create<memref::CollapseShapeOp>(memory, ArrayRef<ReassociationIndices>(all));
  }

  scf::ValueVector put(Value element, Value tile, ValueRange carried) {
    if (!carried.empty())
      return {b.create<tensor::InsertOp>(element, carried[0], position)};
    b.create<memref::StoreOp>(element, tile, position);
    return {};
  }

  LogicalResult build(Value given, Value tile, bool loads, Value other,
                      function_ref<void()> locate) {
    Value memory = flattened(given);
    bool fillsTensor = loads && isa<TensorType>(tile.getType());
    Type element = getElementTypeOrSelf(tile);
    if (!memory || rankOf(tile) == 0 || op->getNumResults() != unsigned{fillsTensor} ||
        getElementTypeOrSelf(memory) != element ||
        (other && getElementTypeOrSelf(other) != element))
      return op->emitOpError("needs a dense memref and a tile of one element type");
    Values ends = getValueOrCreateConstantIndexOp(b, b.getLoc(), arrays::extentsOf(b, tile));
    auto body = [&](OpBuilder &, Location, ValueRange at, ValueRange carried) {
      position = at;
      offset = constant(0);
      isAccessed = b.create<arith::ConstantIntOp>(1, 1);
      locate();
      auto access = [&](OpBuilder &, Location) {
        if (!loads)
          b.create<memref::StoreOp>(elementOf(tile, position), memory, offset);
        b.create<scf::YieldOp>(loads ? put(elementOf(memory, offset), tile, carried)
                                     : scf::ValueVector());
      };
      auto skip = [&](OpBuilder &, Location) {
        b.create<scf::YieldOp>(other ? put(elementOf(other, position), tile, carried)
                                     : scf::ValueVector(carried));
      };
      return scf::ValueVector(b.create<scf::IfOp>(isAccessed, access, skip).getResults());
    };
    scf::ForOp loop = scf::buildLoopNest(b, b.getLoc(), Values(ends.size(), constant(0)), ends,
                                         Values(ends.size(), constant(1)),
                                         fillsTensor ? Values{tile} : Values(), body)
                          .loops.front();
    if (!isWellTyped)
      return op->emitOpError("needs indices and masks that are integers without a sign");
    if (targetOf(op).warpThreads != 0)
      loop->setAttr(hivm::VFModeAttr::name, b.getAttr<hivm::VFModeAttr>(hivm::VFMode::SIMT));
    op->replaceAllUsesWith(loop);
    op->erase();
    return success();
  }

  Operation *op;
  arrays::Builder b;
  Values position;
  Value offset;
  Value isAccessed;
  bool isWellTyped = true;
};

LogicalResult lower(Operation *access) {
  AccessBuilder builder(access);
  return TypeSwitch<Operation *, LogicalResult>(access)
      .Case<hfusion::GatherLoadOp, hivm::GatherLoadOp>(
          [&](auto op) { return builder.gather(op, op.getBase(), op.getIndices()); })
      .Case<hfusion::IndirectLoadOp, hivm::IndirectLoadOp>(
          [&](auto op) { return builder.gather(op, op.getSrc(), op.getOffsets()); })
      .Case<hfusion::ScatterStoreOp, hivm::ScatterStoreOp>([&](auto op) {
        return builder.scatter(op.getBase(), op.getData(), op.getIndices(), op.getMask());
      })
      .Case<hfusion::IndirectStoreOp, hivm::IndirectStoreOp>([&](auto op) {
        return builder.scatter(op.getDst(), op.getSrc(), op.getOffsets(), op.getMask());
      })
      .Case<hfusion::StrideLoadOp, hivm::StrideLoadOp>([&](auto op) {
        return builder.strided(op, op.getSrc(), op.getDst(), true, op.getOther());
      })
      .Case<hfusion::StrideStoreOp, hivm::StrideStoreOp>(
          [&](auto op) { return builder.strided(op, op.getDst(), op.getSrc(), false, nullptr); })
      .Case<hfusion::EmbeddingGatherOp, hivm::EmbeddingGatherOp>(
          [&](auto op) { return builder.embed(op); })
      .Case<hfusion::GatherTOp, hivm::GatherTOp>([&](auto op) {
        return builder.alongAxis(op.getSrc(), op.getDst(), true,
                                 {op.getIndex(), op.getBound(), op.getDim(), op.getSrcStride(),
                                  op.getOffsets(), op.getIndexShape()},
                                 false);
      })
      .Case<hfusion::ScatterTOp, hivm::ScatterTOp>([&](auto op) {
        return builder.alongAxis(op.getDst(), op.getValue(), false,
                                 {op.getIndexTile(), op.getIndexBoundary(), op.getDim(),
                                  op.getDstStride(), op.getOffsets(), op.getIndexShape()},
                                 false);
      })
      .Case<hfusion::IndexPutOp, hivm::IndexPutOp>([&](auto op) {
        return builder.alongAxis(op.getDst(), op.getValue(), false,
                                 {op.getIndex(), op.getBound(), op.getScatterDim(),
                                  op.getDstStride(), op.getStartOffset(), op.getEndOffset()},
                                 true);
      })
      .Case([](hivm::LocalLoadOp op) -> LogicalResult {
        arrays::Builder b(op.getLoc(), op);
        Value tensor = arrays::asTensor(b, op.getAddr());
        if (tensor.getType() != op.getType())
          return op.emitOpError("needs a result of its buffer's shape and element type");
        op.replaceAllUsesWith(tensor);
        op.erase();
        return success();
      });
}

} // namespace

bool isIrregularAccess(Operation *op) {
  return isa<hfusion::GatherLoadOp, hivm::GatherLoadOp, hfusion::IndirectLoadOp,
             hivm::IndirectLoadOp, hfusion::ScatterStoreOp, hivm::ScatterStoreOp,
             hfusion::IndirectStoreOp, hivm::IndirectStoreOp, hfusion::StrideLoadOp,
             hivm::StrideLoadOp, hfusion::StrideStoreOp, hivm::StrideStoreOp,
             hfusion::EmbeddingGatherOp, hivm::EmbeddingGatherOp, hfusion::GatherTOp,
             hivm::GatherTOp, hfusion::ScatterTOp, hivm::ScatterTOp, hfusion::IndexPutOp,
             hivm::IndexPutOp, hivm::LocalLoadOp>(op);
}

LogicalResult lowerIrregularAccesses(ModuleOp module) {
  return failure(module
                     .walk([](Operation *op) -> WalkResult {
                       return isIrregularAccess(op) ? lower(op) : success();
                     })
                     .wasInterrupted());
}

} // namespace foothill
