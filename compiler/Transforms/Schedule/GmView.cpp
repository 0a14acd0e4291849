#include "compiler/Transforms/Schedule/GmView.h"

#include "compiler/Dialect/HIVM/Dialect.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;

namespace foothill::schedule {

using Index = GmView::Index;

static SmallVector<GmView::Dim> rowMajorDims(IndexMath &b, ArrayRef<Index> sizes, Index stride) {
  SmallVector<GmView::Dim> dims(sizes.size());
  for (size_t dim = sizes.size(); dim-- > 0;) {
    dims[dim] = {sizes[dim], stride, dim + 1 < sizes.size()};
    if (dim > 0)
      stride = b.mul(stride, sizes[dim]);
  }
  return dims;
}

static SmallVector<Index> folded(ArrayRef<Index> indices) {
  SmallVector<Index> result(indices);
  (void)foldDynamicIndexList(result);
  return result;
}

GmView GmView::allocate(IndexMath &b, Type element, ArrayRef<Index> sizes) {
  SmallVector<Index> extents = folded(sizes);
  Attribute space = hivm::spaceAttr(b.getContext(), Space::GM);
  return rowMajor(b, b.create<memref::AllocOp>(extents, element, space), extents);
}

GmView GmView::rowMajor(IndexMath &b, Value base, ArrayRef<Index> sizes) {
  return {base, b.index(0), rowMajorDims(b, sizes, b.index(1))};
}

GmView GmView::of(IndexMath &b, Value memref) {
  auto type = cast<MemRefType>(memref.getType());
  SmallVector<Index> sizes = memref::getMixedSizes(b, b.getLoc(), memref);
  if (type.getLayout().isIdentity())
    return rowMajor(b, memref, sizes);

  auto [strides, offset] = getStridesAndOffset(type);
  auto metadata = b.create<memref::ExtractStridedMetadataOp>(memref);
  auto known = [&](int64_t number, Value dynamic) {
    return ShapedType::isDynamic(number) ? Index(dynamic) : b.index(number);
  };
  GmView view{memref, known(offset, metadata.getOffset())};
  for (auto [size, stride, dynamic] : llvm::zip(sizes, strides, metadata.getStrides()))
    view.dims.push_back({size, known(stride, dynamic)});
  return view;
}

SmallVector<Index> GmView::sizes() const {
  return llvm::map_to_vector(dims, [](const Dim &dim) { return dim.size; });
}

bool GmView::canJoin(unsigned dim) const {
  std::optional<int64_t> outer = getConstantIntValue(dims[dim].stride),
                         size = getConstantIntValue(dims[dim + 1].size),
                         inner = getConstantIntValue(dims[dim + 1].stride);
  return dims[dim].joinsNext || (outer && size && inner && *outer == *size * *inner);
}

bool GmView::isWholeBuffer() const {
  auto type = cast<MemRefType>(base.getType());
  if (!type.getLayout().isIdentity() || !isZeroIndex(offset))
    return false;
  if (!dims.empty() && !isConstantIntValue(dims.back().stride, 1))
    return false;
  for (unsigned dim = 0; dim + 1 < dims.size(); ++dim)
    if (!canJoin(dim))
      return false;
  if (auto alloc = base.getDefiningOp<memref::AllocOp>(); alloc && !type.hasStaticShape())
    return isEqualConstantIntOrValueArray(sizes(), alloc.getMixedSizes());
  std::optional<SmallVector<int64_t>> shape = getConstantIntValues(sizes());
  return shape && type.hasStaticShape() &&
         ShapedType::getNumElements(*shape) == type.getNumElements();
}

GmView GmView::slice(IndexMath &b, ArrayRef<Index> offsets, ArrayRef<Index> sizes,
                     ArrayRef<Index> steps) const {
  GmView part = *this;
  for (auto [index, dim] : llvm::enumerate(part.dims)) {
    Index step = steps.empty() ? b.index(1) : steps[index];
    bool unitStep = isConstantIntValue(step, 1);
    if (index > 0 && !(unitStep && isEqualConstantIntOrValue(sizes[index], dim.size)))
      part.dims[index - 1].joinsNext = false;
    part.offset = b.add(part.offset, b.mul(offsets[index], dim.stride));
    dim = {sizes[index], b.mul(dim.stride, step), dim.joinsNext && unitStep};
  }
  return part;
}

GmView GmView::without(const llvm::SmallBitVector &dropped) const {
  GmView rest{base, offset};
  for (auto [index, dim] : llvm::enumerate(dims))
    if (!dropped[index])
      rest.dims.push_back(dim);
    else if (!rest.dims.empty())
      rest.dims.back().joinsNext &= dim.joinsNext;
  return rest;
}

GmView GmView::expand(IndexMath &b, ArrayRef<ReassociationIndices> groups,
                      ArrayRef<Index> sizes) const {
  if (dims.empty())
    return {base, offset, rowMajorDims(b, sizes, b.index(1))};
  GmView expanded{base, offset};
  for (auto [group, dim] : llvm::zip(groups, dims)) {
    expanded.dims.append(rowMajorDims(b, sizes.slice(group.front(), group.size()), dim.stride));
    expanded.dims.back().joinsNext = dim.joinsNext;
  }
  return expanded;
}

std::optional<GmView> GmView::collapse(IndexMath &b, ArrayRef<ReassociationIndices> groups) const {
  GmView collapsed{base, offset};
  for (const ReassociationIndices &group : groups) {
    ArrayRef<Dim> members = ArrayRef(dims).slice(group.front(), group.size());
    llvm::SmallBitVector units(members.size());
    for (auto [index, dim] : llvm::enumerate(members))
      units[index] = isConstantIntValue(dim.size, 1);
    GmView run = GmView{base, offset, SmallVector<Dim>(members)}.without(units);
    for (unsigned dim = 0; dim + 1 < run.dims.size(); ++dim)
      if (!run.canJoin(dim))
        return std::nullopt;
    collapsed.dims.push_back(run.dims.empty() ? members.back() : run.dims.back());
    collapsed.dims.back().size = b.product(run.sizes());
  }
  // A dimension joins the next group only if it joined all the unit dimensions that lead it.
  for (size_t index = 0; index + 1 < groups.size(); ++index)
    for (int64_t dim : groups[index + 1])
      if (dim != groups[index + 1].back())
        collapsed.dims[index].joinsNext &= dims[dim].joinsNext;
  return collapsed;
}

Value GmView::toMemRef(IndexMath &b) const {
  return stridedView(b, base, offset, sizes(),
                     llvm::map_to_vector(dims, [](const Dim &dim) { return dim.stride; }));
}

Value stridedView(IndexMath &b, Value base, Index offset, ArrayRef<Index> sizes,
                  ArrayRef<Index> strides) {
  auto known = [](Index index) {
    return getConstantIntValue(index).value_or(ShapedType::kDynamic);
  };
  auto source = cast<MemRefType>(base.getType());
  auto layout =
      StridedLayoutAttr::get(b.getContext(), known(offset), llvm::map_to_vector(strides, known));
  auto type = MemRefType::get(llvm::map_to_vector(sizes, known), source.getElementType(), layout,
                              source.getMemorySpace());
  return b.create<memref::ReinterpretCastOp>(type, base, folded(offset).front(), folded(sizes),
                                             folded(strides));
}

} // namespace foothill::schedule
