#include "compiler/Transforms/VF/Views.h"

#include "compiler/Dialect/Annotation/Annotation.h"
#include "compiler/Dialect/HACC/TargetOf.h"
#include "compiler/Dialect/HIVM/HIVM.h"
#include "compiler/Support/IR.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

#include <numeric>

using namespace mlir;

namespace foothill::vfir {
namespace {

/// What a dynamic extent is priced at when nothing bounds it.
constexpr int64_t guessedExtent = 512;

/// A power of two, up to 256, that divides the value.
int64_t divisorOf(Value value, unsigned depth = 0) {
  constexpr int64_t most = 256;
  constexpr unsigned deepest = 8;
  if (std::optional<int64_t> constant = getConstantIntValue(value))
    return std::gcd(*constant % most, most);
  auto of = [&](Value operand) { return depth < deepest ? divisorOf(operand, depth + 1) : 1; };
  if (scf::ForOp loop = scf::getForInductionVarOwner(value))
    return std::min(of(loop.getLowerBound()), of(loop.getStep()));
  Operation *op = value.getDefiningOp();
  if (auto apply = dyn_cast_if_present<affine::AffineApplyOp>(op))
    return std::gcd(apply.getAffineMap().getResult(0).getLargestKnownDivisor(), most);
  if (isa_and_present<arith::IndexCastOp, arith::ExtSIOp>(op))
    return of(op->getOperand(0));
  if (isa_and_present<arith::MulIOp>(op))
    return std::min(most, of(op->getOperand(0)) * of(op->getOperand(1)));
  if (isa_and_present<arith::AddIOp, arith::SubIOp, arith::MinSIOp, arith::MaxSIOp, arith::MinUIOp,
                      arith::MaxUIOp>(op))
    return std::min(of(op->getOperand(0)), of(op->getOperand(1)));
  return 1;
}

bool addOffset(View &view, Extent start, Extent stride) {
  if (start.constant() == 0)
    return true;
  if (start.dynamic && stride.dynamic)
    return false;
  if (Value dynamic = start.dynamic ? start.dynamic : stride.dynamic)
    view.offsetTerms.emplace_back(dynamic, start.factor * stride.factor);
  else
    view.offset += start.factor * stride.factor;
  return true;
}

bool expand(View &view, memref::ExpandShapeOp op) {
  SmallVector<View::Dim, 2> dims;
  ArrayRef<int64_t> shape = op.getResultType().getShape();
  for (auto [group, source] : llvm::zip(op.getReassociationIndices(), view.dims)) {
    bool onlyAddsUnits = llvm::count_if(group, [&](int64_t axis) { return shape[axis] != 1; }) < 2;
    Extent stride = source.stride;
    size_t first = dims.size();
    for (int64_t axis : llvm::reverse(group)) {
      bool isDynamic = ShapedType::isDynamic(shape[axis]);
      if (isDynamic && !onlyAddsUnits)
        return false;
      dims.insert(dims.begin() + first, {isDynamic ? source.size : Extent{shape[axis]}, stride});
      stride = isDynamic ? stride : stride.times(shape[axis]);
    }
  }
  dims.resize(shape.size(), {{1}, {1}});
  view.dims = dims;
  return true;
}

bool collapse(View &view, memref::CollapseShapeOp op) {
  SmallVector<View::Dim, 2> dims;
  for (const ReassociationIndices &group : op.getReassociationIndices()) {
    View::Dim &whole = dims.emplace_back(View::Dim{{1}, {1}});
    for (int64_t axis : group) {
      const View::Dim &part = view.dims[axis];
      if (part.size.constant() == 1)
        continue;
      if (part.size.dynamic && whole.size.constant() != 1)
        return false;
      whole = {part.size.dynamic ? part.size : whole.size.times(part.size.factor), part.stride};
    }
  }
  view.dims = dims;
  return true;
}

/// A `memref.dim` that stands right after the memref's definition, and so serves all its users.
Value dimOf(Value memref, int64_t axis) {
  OpBuilder builder(memref.getContext());
  builder.setInsertionPointAfterValue(memref);
  for (Operation &op : llvm::make_range(builder.getInsertionPoint(), builder.getBlock()->end())) {
    auto dim = dyn_cast<memref::DimOp>(op);
    if (dim && dim.getSource() == memref && dim.getConstantIndex() == axis)
      return dim;
    if (!dim && !isa<arith::ConstantOp>(op))
      break;
  }
  return builder.create<memref::DimOp>(memref.getLoc(), memref, axis);
}

bool isOnlyUsedBy(Value memref, ArrayRef<Operation *> ops) {
  return llvm::all_of(memref.getUsers(), [&](Operation *user) {
    if (isa<ViewLikeOpInterface>(user))
      return isOnlyUsedBy(user->getResult(0), ops);
    return llvm::is_contained(ops, user) ||
           isa<annotation::MarkOp, memref::DeallocOp, memref::DimOp>(user);
  });
}

} // namespace

Extent Extent::of(OpFoldResult size) {
  std::optional<int64_t> constant = getConstantIntValue(size);
  return constant ? Extent{*constant} : Extent{1, cast<Value>(size)};
}

Extent Extent::roundedDown(int64_t step) const {
  if (!dynamic)
    return {factor / step * step};
  return isMultipleOf(step) ? *this : Extent{factor, dynamic, step};
}

void Limits::add(Extent extent, int64_t size, bool isBound) {
  if (!extent.dynamic || extent.factor != 1)
    return;
  Limit &limit = limits.try_emplace(extent.dynamic, Limit{size, isBound}).first->second;
  if (isBound && (!limit.isBound || size < limit.size))
    limit = {size, true};
}

std::optional<int64_t> Limits::bound(Extent extent) const {
  if (extent.dynamic && !limits.lookup(extent.dynamic).isBound)
    return std::nullopt;
  return typical(extent);
}

int64_t Limits::typical(Extent extent) const {
  if (!extent.dynamic)
    return extent.factor;
  auto found = limits.find(extent.dynamic);
  int64_t size = extent.factor * (found == limits.end() ? guessedExtent : found->second.size);
  return size / extent.multiple * extent.multiple;
}

View ViewReader::opaque(Value memref) {
  auto type = cast<MemRefType>(memref.getType());
  auto [strides, offset] = getStridesAndOffset(type);
  View view{.origin = memref, .isAllocated = isAllocation(memref)};
  if (ShapedType::isDynamic(offset))
    view.offsetTerms.emplace_back(memref, 1);
  else
    view.offset = offset;
  for (auto [axis, size, stride] : llvm::enumerate(type.getShape(), strides))
    view.dims.push_back(
        {ShapedType::isDynamic(size) ? Extent{1, dimOf(memref, axis)} : Extent{size}, {stride}});

  Value buffer = stripViews(memref);
  if (isAllocation(buffer))
    view.roots = {buffer};
  else
    llvm::append_range(view.roots, flow.rootsOf(buffer));
  // Whether the base is on a block; `read` adds the offset and the strides.
  view.isAligned = true;
  int64_t block = targetOf(memref.getParentBlock()->getParentOp()).memory(Space::UB).alignment;
  for (Value part = memref; auto op = part.getDefiningOp<ViewLikeOpInterface>();
       part = op.getViewSource())
    if (auto shifted = dyn_cast<memref::ViewOp>(*op))
      view.isAligned &= divisorOf(shifted.getByteShift()) % block == 0;

  auto pointer = memref.getDefiningOp<hivm::PointerCastOp>();
  if (pointer && pointer.getAddrs().size() == 1)
    if (std::optional<int64_t> address = getConstantIntValue(pointer.getAddrs()[0]);
        address && *address % block == 0 && view.offsetTerms.empty()) {
      view.origin = nullptr;
      view.offset += *address * 8 / type.getElementTypeBitWidth();
    }
  return view;
}

bool ViewReader::slice(View &view, memref::SubViewOp op) {
  llvm::SmallBitVector dropped = op.getDroppedDims();
  SmallVector<View::Dim, 2> dims;
  for (auto [axis, dim, start, size, step] :
       llvm::enumerate(view.dims, op.getMixedOffsets(), op.getMixedSizes(), op.getMixedStrides())) {
    std::optional<int64_t> every = getConstantIntValue(step);
    if (!every || *every == 0 || !addOffset(view, Extent::of(start), dim.stride))
      return false;
    limits.add(Extent::of(size), limits.typical(dim.size), limits.bound(dim.size).has_value());
    if (!dropped[axis])
      dims.push_back({Extent::of(size), dim.stride.times(*every)});
  }
  view.dims = dims;
  return true;
}

bool ViewReader::reinterpret(View &view, memref::ReinterpretCastOp op) {
  auto source = dyn_cast<MemRefType>(op.getSource().getType());
  if (view.origin != op.getSource() || !view.offsetTerms.empty())
    return false;
  view.offset = 0;
  addOffset(view, Extent::of(op.getMixedOffsets().front()), {1});
  view.dims.clear();
  int64_t room = source.hasStaticShape() ? source.getNumElements() : 0;
  unsigned open = 0;
  for (auto [size, stride] : llvm::zip(op.getMixedSizes(), op.getMixedStrides())) {
    const View::Dim &dim = view.dims.emplace_back(View::Dim{Extent::of(size), Extent::of(stride)});
    room = dim.stride.constant() == 0 ? 0 : room / std::max<int64_t>(1, dim.size.factor);
    open += !dim.size.constant();
  }
  // Only the product of the sizes is bounded by the buffer.
  bool isBound = open == 1 && view.isAllocated && source.getLayout().isIdentity();
  for (const View::Dim &dim : llvm::reverse(view.dims))
    if (dim.size.dynamic && room > 0) {
      int64_t size = --open == 0 ? room : std::min(room, guessedExtent);
      limits.add(dim.size, size, isBound);
      room /= size;
    }
  return true;
}

View ViewReader::follow(Value memref) {
  Operation *op = memref.getDefiningOp();
  if (!isa_and_present<memref::SubViewOp, memref::ReinterpretCastOp, memref::ExpandShapeOp,
                       memref::CollapseShapeOp, memref::CastOp, hivm::BitcastOp>(op))
    return opaque(memref);
  auto source = dyn_cast<MemRefType>(op->getOperand(0).getType());
  if (!source || !isStrided(source) || !source.getElementType().isIntOrFloat())
    return opaque(memref);
  View view = follow(op->getOperand(0));
  bool isFollowed =
      llvm::all_of(view.dims, isKnown) &&
      llvm::TypeSwitch<Operation *, bool>(op)
          .Case([&](memref::SubViewOp typed) { return slice(view, typed); })
          .Case([&](memref::ReinterpretCastOp typed) { return reinterpret(view, typed); })
          .Case([&](memref::ExpandShapeOp typed) { return expand(view, typed); })
          .Case([&](memref::CollapseShapeOp typed) { return collapse(view, typed); })
          .Default(true);
  return isFollowed ? view : opaque(memref);
}

View ViewReader::read(Value memref) {
  View view = follow(memref);
  view.memref = memref;
  view.element = cast<MemRefType>(memref.getType()).getElementType();
  for (auto [axis, dim] : llvm::enumerate(view.dims)) {
    dim.axis = static_cast<int64_t>(axis);
    view.isUnit.push_back(dim.size.constant() == 1);
    dim.bound = limits.bound(dim.size);
  }
  llvm::erase_if(view.dims, [](const View::Dim &dim) { return dim.size.constant() == 1; });

  int64_t blockBits =
      8 * int64_t{targetOf(memref.getParentBlock()->getParentOp()).memory(Space::UB).alignment};
  auto require = [&](int64_t factor, Value dynamic) {
    view.isAligned &=
        factor % blockBits * (dynamic ? divisorOf(dynamic) : 1) * view.bits() % blockBits == 0;
  };
  require(view.offset, nullptr);
  for (auto [value, factor] : view.offsetTerms)
    require(factor, value);
  for (const View::Dim &dim : ArrayRef(view.dims).drop_back(!view.dims.empty()))
    require(isKnown(dim) ? dim.stride.factor : 1, dim.stride.dynamic);
  return view;
}

void findPrivacy(View &view, ArrayRef<Operation *> ops) {
  view.isPrivate = view.isAllocated && isOnlyUsedBy(view.origin, ops);
  view.isFresh = view.isPrivate && view.origin.getParentBlock() == ops.front()->getBlock();
}

} // namespace foothill::vfir
