#include "compiler/Transforms/Sync/Views.h"
#include "compiler/Dialect/HIVM/HIVM.h"
#include "compiler/Dialect/MemRefExt/MemRefExt.h"
#include "compiler/Support/IR.h"
#include "compiler/Transforms/Sync/Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;

namespace foothill::sync {

/// Beyond this many, the places of a chain of selects are not told apart by their conditions.
constexpr size_t mostPlaces = 16;

/// 0 if elements are not whole bytes.
static int64_t elementBytes(Value memref) {
  Type element = cast<ShapedType>(memref.getType()).getElementType();
  if (element.isIndex())
    return 8;
  return element.isIntOrFloat() && element.getIntOrFloatBitWidth() % 8 == 0
             ? element.getIntOrFloatBitWidth() / 8
             : 0;
}

int Views::memoryOf(Value root) {
  return memories.try_emplace(root, Footprint::anyGlobal + 1 + memories.size()).first->second;
}

int64_t Views::extentOf(OpFoldResult size) {
  return std::max<int64_t>(integers.boundsOf(size).high, 0);
}

/// Whatever the type states holds, however the view came about.
void Views::takeLayout(View &view, Value memref) {
  auto type = dyn_cast<MemRefType>(memref.getType());
  if (!type || !isStrided(type) || !elementBytes(memref)) {
    view.exact = false;
    return;
  }
  auto [strides, offset] = getStridesAndOffset(type);
  if (!ShapedType::isDynamic(offset))
    view.offset = {offset, {}};
  view.strides.resize(type.getRank(), ShapedType::kDynamic);
  view.extents.resize(type.getRank(), unbounded);
  for (int axis = 0; axis < type.getRank(); ++axis) {
    if (!ShapedType::isDynamic(strides[axis]))
      view.strides[axis] = strides[axis];
    if (!type.isDynamicDim(axis))
      view.extents[axis] = type.getDimSize(axis);
  }
}

void Views::startBox(View &view, Value memref) {
  view.box.reset();
  if (!view.exact || !view.injective || hivm::spaceOf(memref.getType()) != Space::GM ||
      integers.changesIn(memref) != none)
    return;
  view.box = Chart{++frames, {}};
  view.ownAxes.clear();
  for (auto [axis, extent] : llvm::enumerate(view.extents)) {
    view.box->axes.push_back({{}, {{1, extent}}});
    view.ownAxes.push_back(axis);
  }
}

Views::Places Views::placesOfRoot(Value root) {
  Operation *op = root.getDefiningOp();
  Space space = hivm::spaceOf(root.getType());
  View view;
  ValueRange addresses;
  if (auto pointer = dyn_cast_if_present<hivm::PointerCastOp>(op); pointer && isOnChip(space)) {
    view.buffer.memory = static_cast<int>(space);
    addresses = pointer.getAddrs();
  } else if (auto workspace = dyn_cast_if_present<memref_ext::AllocWorkspaceOp>(op)) {
    addresses = workspace.getOffset();
    Value whole = workspace.getWorkspaceArg() ? stripViews(workspace.getWorkspaceArg()) : Value();
    view.buffer.memory = memoryOf(addresses.empty() ? root : whole);
  } else if (!op || isa<memref::AllocOp, memref::AllocaOp>(op)) {
    view.buffer.memory = memoryOf(root);
  } else {
    view.buffer.memory = isOnChip(space) ? static_cast<int>(space) : Footprint::anyGlobal;
    view.exact = false;
    return {view};
  }
  view.offset = integers.unknown({}, integers.changesIn(root));
  takeLayout(view, root);
  if (addresses.empty()) {
    startBox(view, root);
    return {view};
  }

  Places slots;
  Block *body = loopBodyAround(op);
  if (body && addresses.size() > 1 && addresses.size() <= maxSlots)
    view.buffer.rotor = integers.slotSymbol(body, addresses.size());
  int64_t bytes = bufferBytes(root).value_or(unbounded);
  for (Value address : addresses) {
    view.address = integers.of(address);
    view.buffer.charts = {{0, {{view.address, {{1, bytes}}}}}};
    view.buffer.bytes = geometry.boundsOf(view.buffer.charts[0].axes[0]);
    slots.push_back(view);
    view.buffer.slot += view.buffer.rotor != none;
  }
  return slots;
}

void Views::slice(View &view, const View &source, memref::SubViewOp op) {
  llvm::SmallBitVector dropped = op.getDroppedDims();
  view.ownAxes.clear();
  for (auto [axis, start, size, step] :
       llvm::enumerate(op.getMixedOffsets(), op.getMixedSizes(), op.getMixedStrides())) {
    Linear first = integers.of(start);
    int64_t pitch = source.strides[axis], extent = std::min(extentOf(size), source.extents[axis]);
    std::optional<int64_t> every = getConstantIntValue(step);
    if (!ShapedType::isDynamic(pitch))
      view.offset = view.offset + first * pitch;
    else if (first != Linear{})
      view.offset = integers.unknown({}, integers.changesIn(op));
    if (!every || *every == 0) {
      view.box.reset();
      view.injective = false;
    }
    if (view.box) {
      Axis &line = view.box->axes[source.ownAxes[axis]];
      line.start = line.start + first * line.runs[0].stride;
      line.runs[0] = {line.runs[0].stride * *every, extent};
    }
    if (dropped[axis])
      continue;
    view.strides.push_back(every && !ShapedType::isDynamic(pitch) ? pitch * *every
                                                                  : ShapedType::kDynamic);
    view.extents.push_back(extent);
    if (view.box)
      view.ownAxes.push_back(source.ownAxes[axis]);
  }
}

Views::View Views::derive(const View &source, Operation *op) {
  Value result = op->getResult(0);
  View view = source;
  if (op->hasAttr(disjointTilesAttrName)) {
    view.promise = Chart{++frames, {}};
    for (int loop = integers.loopOf(op); loop != none; loop = geometry.loops[loop].parent)
      if (int counter = geometry.loops[loop].counter; counter != none)
        view.promise->axes.push_back({{0, {{counter, 1}}}, {}});
  } else if (isa<memref::ReinterpretCastOp, memref::ViewOp>(op)) {
    view.promise.reset();
  }
  if (!source.exact)
    return view;
  if (isa<memref::CastOp, memref::MemorySpaceCastOp, hivm::BitcastOp>(op)) {
    takeLayout(view, result);
    return view;
  }

  view.strides.clear();
  view.extents.clear();
  if (auto subview = dyn_cast<memref::SubViewOp>(op)) {
    slice(view, source, subview);
    takeLayout(view, result);
    return view;
  }
  if (auto cast = dyn_cast<memref::ReinterpretCastOp>(op)) {
    view.offset = integers.of(cast.getMixedOffsets().front());
    view.injective = cast.getType().getLayout().isIdentity();
    for (auto [size, stride] : llvm::zip(cast.getMixedSizes(), cast.getMixedStrides())) {
      view.extents.push_back(extentOf(size));
      view.strides.push_back(getConstantIntValue(stride).value_or(ShapedType::kDynamic));
    }
  } else if (auto shifted = dyn_cast<memref::ViewOp>(op)) {
    view.address = view.address + integers.of(shifted.getByteShift());
    Builder builder(op);
    for (OpFoldResult size :
         getMixedValues(shifted.getType().getShape(), shifted.getSizes(), builder))
      view.extents.push_back(extentOf(size));
  } else if (auto collapse = dyn_cast<memref::CollapseShapeOp>(op)) {
    for (const ReassociationIndices &group : collapse.getReassociationIndices()) {
      Linear count{1, {}};
      for (int64_t axis : group)
        count = count * source.extents[axis];
      view.extents.push_back(count.constant);
    }
  } else if (auto expand = dyn_cast<memref::ExpandShapeOp>(op)) {
    for (auto [axis, group] : llvm::enumerate(expand.getReassociationIndices()))
      view.extents.append(group.size(), source.extents[axis]);
  } else if (!isa<memref::ExtractStridedMetadataOp, memref::TransposeOp>(op)) {
    view.exact = false;
  }
  takeLayout(view, result);
  startBox(view, result);
  return view;
}

Views::Places Views::placesOfMerge(Value merge) {
  // A loop or a branch often hands back the one buffer that it was given.
  SetVector<Value> seen;
  SmallVector<Value> origins;
  seen.insert(merge);
  for (size_t i = 0; i < seen.size(); ++i) {
    Operation *op = seen[i].getDefiningOp();
    ArrayRef<Value> sources = flow.sourcesOf(seen[i]);
    if (sources.empty() || (op && op->getNumRegions() == 0))
      origins.push_back(seen[i]);
    else
      seen.insert(sources.begin(), sources.end());
  }
  auto seesOrigin = [&](Value value) {
    return value == origins[0] || !isa<BlockArgument>(value) ||
           origins[0].getParentRegion()->isProperAncestor(value.getParentRegion());
  };
  if (origins.size() == 1 && origins[0] != merge &&
      origins[0].getParentRegion()->isAncestor(merge.getParentRegion()) &&
      llvm::all_of(seen, seesOrigin))
    return placesOf(origins[0]);

  // It may come from another iteration, so nothing that changes says where it is.
  Places all;
  for (Value root : flow.rootsOf(merge))
    for (const View &place : placesOf(root))
      all.push_back({.buffer = {place.buffer.memory, place.buffer.bytes}, .exact = false});
  return all;
}

Views::Places Views::placesOf(Value memref) {
  if (auto known = places.find(memref); known != places.end())
    return known->second;
  Operation *op = memref.getDefiningOp();
  Places result;
  if (flow.sourcesOf(memref).empty()) {
    result = placesOfRoot(memref);
  } else if (isa_and_present<ViewLikeOpInterface>(op)) {
    for (const View &source : placesOf(op->getOperand(0)))
      result.push_back(derive(source, op));
  } else if (auto select = dyn_cast_if_present<arith::SelectOp>(op)) {
    int condition = integers.conditionSymbol(select.getCondition());
    for (int holds : {0, 1}) {
      for (View &view : placesOf(holds ? select.getTrueValue() : select.getFalseValue())) {
        if (view.buffer.rotor == none)
          std::tie(view.buffer.rotor, view.buffer.slot) = std::pair(condition, holds);
        result.push_back(view);
      }
    }
  }
  if (result.empty() || (result.size() > mostPlaces && isa_and_present<arith::SelectOp>(op)))
    result = placesOfMerge(memref);
  return places[memref] = result;
}

SmallVector<int, 2> Views::footprintsOf(Value memref, Operation *user, bool whole) {
  SmallVector<int, 2> result;
  for (const View &view : placesOf(memref)) {
    Footprint footprint = view.buffer;
    footprint.loop = integers.loopOf(user);
    if (!whole && view.exact && !ShapedType::isDynamicShape(view.strides)) {
      int64_t bytes = elementBytes(memref);
      Axis line{view.address + view.offset * bytes, {{1, bytes}}};
      for (auto [stride, extent] : llvm::zip(view.strides, view.extents))
        if (extent != 1)
          line.runs.push_back({stride * bytes, std::max<int64_t>(extent, 1)});
      Bounds reach = geometry.boundsOf(line);
      footprint.bytes = {std::max(footprint.bytes.low, reach.low),
                         std::min(footprint.bytes.high, reach.high)};
      footprint.charts.push_back({0, {line}});
    }
    if (!whole && view.exact && view.box)
      footprint.charts.push_back(*view.box);
    if (!whole && view.promise)
      footprint.charts.push_back(*view.promise);

    auto [entry, isNew] = indices.try_emplace(footprint, geometry.footprints.size());
    if (isNew)
      geometry.footprints.push_back(footprint);
    result.push_back(entry->second);
  }
  return result;
}

} // namespace foothill::sync
