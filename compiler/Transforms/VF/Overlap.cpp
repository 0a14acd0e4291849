// Whether two views share elements.
#include "compiler/Dialect/HIVM/HIVM.h"
#include "compiler/Transforms/VF/Views.h"

#include <numeric>

using namespace mlir;

namespace foothill::vfir {
namespace {

bool mayShareBytes(Value a, Value b) {
  if (a == b)
    return true;
  if (isAllocation(a) || isAllocation(b))
    return false;
  auto first = a.getDefiningOp<hivm::PointerCastOp>(),
       second = b.getDefiningOp<hivm::PointerCastOp>();
  if (!first || !second)
    return true;
  std::optional<int64_t> firstBytes = bufferBytes(a), secondBytes = bufferBytes(b);
  if (!firstBytes || !secondBytes)
    return true;
  for (Value x : first.getAddrs())
    for (Value y : second.getAddrs()) {
      std::optional<int64_t> from = getConstantIntValue(x), to = getConstantIntValue(y);
      if (!from || !to || (*from < *to + *secondBytes && *to < *from + *firstBytes))
        return true;
    }
  return false;
}

/// What a loop hands on was allocated in an earlier iteration than its body's own buffers.
bool isNewerThan(const View &allocated, const View &other) {
  auto carried = dyn_cast_if_present<BlockArgument>(other.origin);
  return allocated.isAllocated && carried &&
         carried.getOwner()->findAncestorOpInBlock(*allocated.origin.getDefiningOp());
}

bool originIsWholeAllocation(const View &view) {
  return view.origin && llvm::all_of(view.roots, [&](Value root) {
           return isAllocation(root) && root.getType() == view.origin.getType();
         });
}

/// Whether `low` ends before a view that starts `distance` elements later, or each of its rows
/// does.
bool endsBefore(const View &low, const View &high, int64_t distance) {
  int64_t last = 0, pitch = 0;
  for (const View *view : {&low, &high})
    for (const View::Dim &dim : view->dims) {
      if (dim.stride.constant().value_or(0) <= 0 || !dim.bound)
        return false;
      last += view == &low ? (*dim.bound - 1) * dim.stride.factor : 0;
      pitch = &dim == &view->dims.back() ? pitch : std::gcd(pitch, dim.stride.factor);
    }
  auto rowOf = [](const View &view) {
    return view.dims.empty() ? 1
                             : (*view.dims.back().bound - 1) * view.dims.back().stride.factor + 1;
  };
  return last < distance ||
         (pitch != 0 && rowOf(low) <= distance % pitch && distance % pitch + rowOf(high) <= pitch);
}

} // namespace

bool mayShareBuffer(const View &a, const View &b) {
  if (a.scratch || b.scratch)
    return a.scratch == b.scratch;
  if (a.isAllocated && b.isAllocated)
    return a.origin == b.origin;
  if (isNewerThan(a, b) || isNewerThan(b, a))
    return false;
  return llvm::any_of(a.roots, [&](Value root) {
    return llvm::any_of(b.roots, [&](Value other) { return mayShareBytes(root, other); });
  });
}

Overlap overlapOf(const View &a, const View &b) {
  if (!mayShareBuffer(a, b))
    return Overlap::None;
  bool hasOneOrigin = a.origin == b.origin;
  if (a.bits() != b.bits() || a.offsetTerms != b.offsetTerms ||
      !(hasOneOrigin || (originIsWholeAllocation(a) && originIsWholeAllocation(b))))
    return Overlap::Unknown;
  if (a.offset != b.offset) {
    bool isApart = a.offset < b.offset ? endsBefore(a, b, b.offset - a.offset)
                                       : endsBefore(b, a, a.offset - b.offset);
    return isApart ? Overlap::None : Overlap::Unknown;
  }
  auto haveOneStride = [&](const View::Dim &x, const View::Dim &y) {
    return x.stride == y.stride && (isKnown(x) || a.memref == b.memref);
  };
  if (!std::ranges::equal(a.dims, b.dims, haveOneStride))
    return Overlap::Unknown;
  return hasOneOrigin ? Overlap::Same : Overlap::InStep;
}

} // namespace foothill::vfir
