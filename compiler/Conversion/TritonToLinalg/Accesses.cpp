// Loads, stores and atomics, piece by piece, in the form that Triton-Ascend's adapter gives them.
#include "compiler/Conversion/TritonToLinalg/Lowering.h"
#include "compiler/Dialect/HIVM/HIVM.h"

#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;

namespace foothill::triton {
namespace {

class Access {
public:
  explicit Access(Operation *op)
      : op(op), b(op->getLoc(), op), pointers(op->getOperand(0)),
        stored(getElementTypeOrSelf(pointers.getDefiningOp<tt::AddressOp>().getBuffer())),
        type(tt::valueFor(pointers.getType())) {}

  Value load(Value mask, Value other) {
    if (std::optional<SmallVector<int32_t>> order = denseOrder())
      return transposed(*order, [&](auto turn) { return turn(load(turn(mask), turn(other))); });
    Pieces pieces = cut(mask, false);
    if (!isa<TensorType>(type) && !mask) {
      Value scalar;
      pieces.forEach(b, [&](const Piece &piece) { scalar = loadElement(piece); });
      return cast(scalar, type);
    }
    bool fills = other && isUniform(other);
    Value tile = allocate(), padding = fills ? cast(scalarOf(b, other), stored) : Value();
    scf::IfOp ifShort = mask ? pad(tile, padding, pieces) : nullptr;
    if (ifShort && op->getParentOfType<LoopLikeOpInterface>()) {
      // A copy after the branch would always wait for the vector pipe, and so never run ahead.
      OpBuilder::InsertionGuard guard(b);
      b.setInsertionPoint(ifShort.thenYield());
      copyInto(tile, pieces);
      b.createBlock(&ifShort.getElseRegion());
      Pieces whole = cut(nullptr, false);
      copyInto(tile, whole);
      b.create<scf::YieldOp>();
    } else {
      copyInto(tile, pieces);
    }
    Value result = finish(tile);
    return other && !fills ? b.create<arith::SelectOp>(mask, result, other) : result;
  }

  Value store(Value value, Value mask) {
    if (std::optional<SmallVector<int32_t>> order = denseOrder())
      return transposed(*order, [&](auto turn) { return store(turn(value), turn(mask)); });
    value = cast(value, tt::withElement(type, stored));
    Pieces pieces = cut(mask, true);
    pieces.forEach(b, [&](const Piece &piece) {
      arrays::store(b, sliceOf(value, piece, pieces), piece.memory);
    });
    return nullptr;
  }

  /// `build` makes the atomic op on one piece, with or without a result.
  Value atomically(ValueRange operands, Value mask,
                   function_ref<Operation *(TypeRange, ValueRange, Value)> build) {
    Pieces pieces = cut(mask, true);
    Value old = op->use_empty() ? Value() : allocate();
    if (old && mask)
      pad(old, nullptr, pieces);
    pieces.forEach(b, [&](const Piece &piece) {
      Values slices =
          llvm::map_to_vector(operands, [&](Value v) { return sliceOf(v, piece, pieces); });
      Operation *atomic = build(old ? TypeRange(ValueRange(slices).take_front()) : TypeRange(),
                                slices, piece.memory);
      if (old && pieces.areSingleElements())
        b.create<memref::StoreOp>(b.create<tensor::ExtractOp>(atomic->getResult(0), origin(piece)),
                                  old, indicesOf(piece));
      else if (old)
        arrays::store(b, atomic->getResult(0), partOf(old, piece));
    });
    return old ? finish(old) : nullptr;
  }

  bool isRetyped() const { return stored != getElementTypeOrSelf(type); }
  Builder &builder() { return b; }

private:
  Pieces cut(Value mask, bool distinct) {
    Pieces pieces(pointers, mask, distinct, dependences);
    if (std::optional<std::string> reason = pieces.slowness())
      emitRemark(op->getLoc()) << "this " << op->getName().stripDialect()
                               << " moves one element at a time, because " << *reason;
    return pieces;
  }

  /// DMA wants the axis of adjacent elements last. If it is elsewhere, this order swaps the two.
  std::optional<SmallVector<int32_t>> denseOrder() {
    Dependence own = dependences.of(pointers.getDefiningOp<tt::AddressOp>().getOffsets());
    if (!own.varying)
      return std::nullopt;
    auto isDense = [&](unsigned axis) {
      return (own.affine() & bitOf(axis)) && own.slopes[axis] == 1;
    };
    unsigned last = llvm::bit_width(own.varying) - 1;
    auto order = llvm::to_vector(llvm::seq<int32_t>(own.slopes.size()));
    auto *dense = llvm::find_if(order, isDense);
    if (isDense(last) || dense == order.end())
      return std::nullopt;
    std::swap(*dense, order[last]);
    return order;
  }

  using Turn = function_ref<Value(Value)>;
  Value transposed(ArrayRef<int32_t> order, function_ref<Value(Turn)> access) {
    auto turn = [&](Value tile) -> Value {
      if (!tile)
        return nullptr;
      auto from = llvm::cast<RankedTensorType>(tile.getType());
      Type to = from.clone(
          llvm::map_to_vector(order, [&](int32_t axis) { return from.getDimSize(axis); }));
      if (isUniform(tile))
        return b.create<tt::SplatOp>(to, scalarOf(b, tile));
      return b.create<tt::TransOp>(to, tile, order);
    };
    auto address = pointers.getDefiningOp<tt::AddressOp>();
    Value offsets = turn(address.getOffsets());
    pointers =
        b.create<tt::AddressOp>(tt::withElement(offsets.getType(), getElementTypeOrSelf(pointers)),
                                address.getBuffer(), offsets);
    type = tt::valueFor(pointers.getType());
    return access(turn);
  }

  /// Between the type that a pointer was cast to, and that of its buffer.
  Value cast(Value value, Type to) {
    if (value.getType() == to)
      return value;
    if (getElementTypeOrSelf(value).isInteger(1))
      return b.create<arith::ExtUIOp>(to, value);
    if (!getElementTypeOrSelf(to).isInteger(1))
      return b.create<arith::BitcastOp>(to, value);
    return b.create<arith::CmpIOp>(arith::CmpIPredicate::ne, value,
                                   b.create<arith::ConstantOp>(b.getZeroAttr(value.getType())));
  }

  Value allocate() {
    ArrayRef<int64_t> shape = tt::shapeOf(type);
    return b.create<memref::AllocOp>(
        MemRefType::get(shape.empty() ? ArrayRef<int64_t>{1} : shape, stored));
  }

  /// What the mask leaves out holds `other`, or zero as on Ascend. Gives the branch that spares
  /// whole tiles the fill, if there can be one.
  scf::IfOp pad(Value tile, Value other, Pieces &pieces) {
    OpBuilder::InsertionGuard guard(b);
    scf::IfOp ifShort;
    if (Value isShort = pieces.leavesSomeOut(b)) {
      ifShort = b.create<scf::IfOp>(isShort, /*withElseRegion=*/false);
      b.setInsertionPointToStart(ifShort.thenBlock());
    }
    b.create<linalg::FillOp>(other ? other : arrays::constant(b, stored, 0), tile);
    return ifShort;
  }

  void copyInto(Value tile, Pieces &pieces) {
    pieces.forEach(b, [&](const Piece &piece) {
      if (pieces.areSingleElements())
        b.create<memref::StoreOp>(loadElement(piece), tile, indicesOf(piece));
      else
        b.create<memref::CopyOp>(piece.memory, partOf(tile, piece));
    });
  }

  Value finish(Value tile) {
    if (!isa<TensorType>(type))
      return cast(b.create<memref::LoadOp>(tile, arrays::asIndex(b, b.getIndexAttr(0))), type);
    return cast(b.create<bufferization::ToTensorOp>(tile, /*restrict=*/true, /*writable=*/true),
                type);
  }

  Values origin(const Piece &piece) {
    return Values(piece.offsets.size(), b.create<arith::ConstantIndexOp>(0));
  }

  Values indicesOf(const Piece &piece) {
    return llvm::map_to_vector(piece.offsets,
                               [&](OpFoldResult at) { return arrays::asIndex(b, at); });
  }

  Value loadElement(const Piece &piece) {
    return b.create<memref::LoadOp>(piece.memory, origin(piece));
  }

  Extents ones(const Piece &piece) { return Extents(piece.offsets.size(), b.getIndexAttr(1)); }

  Value partOf(Value tile, const Piece &piece) {
    return b.createOrFold<memref::SubViewOp>(tile, piece.offsets, piece.extents, ones(piece));
  }

  /// Single elements leave by DMA too: the scalar unit writes whole cache lines, which would race
  /// with the neighbouring programs.
  Value sliceOf(Value value, const Piece &piece, const Pieces &pieces) {
    if (!pieces.areSingleElements())
      return b.createOrFold<tensor::ExtractSliceOp>(value, piece.offsets, piece.extents,
                                                    ones(piece));
    Value element = isUniform(value) ? scalarOf(b, value)
                                     : b.create<tensor::ExtractOp>(value, indicesOf(piece));
    return b.create<tensor::InsertOp>(
        element, arrays::emptyTensor(b, ones(piece), element.getType()), origin(piece));
  }

  Operation *op;
  Builder b;
  Dependences dependences;
  Value pointers;
  Type stored, type;
};

hivm::AtomicKind kindOf(tt::Update update) {
  if (update == tt::Update::FAdd)
    return hivm::AtomicKind::ADD;
  return update == tt::Update::Exchange ? hivm::AtomicKind::XCHG
                                        : *hivm::symbolizeAtomicKind(stringifyEnum(update));
}

} // namespace

LogicalResult lowerAccess(Operation *op) {
  if (!op->getOperand(0).getDefiningOp<tt::AddressOp>())
    return op->emitOpError("needs -triton-pointers-to-offsets first");
  Access access(op);
  Builder &b = access.builder();
  Value result;
  if (auto load = dyn_cast<tt::LoadOp>(op)) {
    result = access.load(load.getMask(), load.getMask() ? load.getOther() : Value());
  } else if (auto store = dyn_cast<tt::StoreOp>(op)) {
    access.store(store.getValue(), store.getMask());
  } else if (access.isRetyped()) {
    return op->emitOpError("is not supported on bools, or through a pointer cast to another type");
  } else if (auto update = dyn_cast<tt::AtomicUpdateOp>(op)) {
    result = access.atomically(update.getValue(), update.getMask(),
                               [&](TypeRange old, ValueRange values, Value memory) {
                                 return b.create<hivm::AtomicRMWOp>(
                                     old, values[0], memory, kindOf(update.getAtomicRmwOp()));
                               });
  } else {
    result = access.atomically(op->getOperands().drop_front(), nullptr,
                               [&](TypeRange old, ValueRange values, Value memory) {
                                 return b.create<hivm::AtomicCasOp>(old, values, memory);
                               });
  }
  if (result)
    op->getResult(0).replaceAllUsesWith(result);
  op->erase();
  return success();
}

} // namespace foothill::triton
