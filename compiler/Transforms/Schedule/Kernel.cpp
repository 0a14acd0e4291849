#include "compiler/Transforms/Schedule/Kernel.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;

namespace foothill::schedule {

SmallVector<TileId> Step::operands() const {
  SmallVector<TileId> tiles(inputs.begin(), inputs.end());
  tiles.append(inits);
  llvm::erase(tiles, noTile);
  return tiles;
}

TileId TiledKernel::addTile(Type element, AxisSet tileAxes) {
  tiles.push_back({element, tileAxes});
  return tiles.size() - 1;
}

TileId TiledKernel::load(Location loc, const Transfer &from) {
  AxisSet along = axisSetOf(from.axisOfDim);
  TileId tile = addTile(from.view.element(), along);
  steps.push_back(
      {.kind = Step::Kind::Load, .loc = loc, .outputs = {tile}, .axes = along, .transfer = from});
  return tile;
}

void TiledKernel::store(Location loc, TileId tile, const Transfer &to) {
  steps.push_back({.kind = Step::Kind::Store,
                   .loc = loc,
                   .inputs = {tile},
                   .axes = tiles[tile].axes,
                   .transfer = to});
}

bool TiledKernel::isStatic() const {
  return llvm::all_of(axesIn(axes),
                      [&](unsigned axis) { return getConstantIntValue(extents[axis]); });
}

SmallVector<unsigned> TiledKernel::levels() const {
  SmallVector<unsigned> levels(tiles.size());
  for (const Step &step : steps) {
    unsigned level = 0;
    for (TileId tile : step.operands())
      level = std::max(level, levels[tile]);
    for (TileId tile : step.outputs)
      levels[tile] = level + step.reduces;
  }
  return levels;
}

SmallVector<unsigned> TiledKernel::cone(ArrayRef<TileId> wanted,
                                        function_ref<bool(TileId)> available) const {
  BitVector needed(tiles.size());
  auto need = [&](TileId tile) { needed[tile] = needed[tile] || !available(tile); };
  llvm::for_each(wanted, need);
  SmallVector<unsigned> found;
  for (unsigned index = steps.size(); index-- > 0;)
    if (llvm::any_of(steps[index].outputs, [&](TileId tile) { return needed[tile]; })) {
      found.push_back(index);
      llvm::for_each(steps[index].operands(), need);
    }
  std::reverse(found.begin(), found.end());
  return found;
}

TiledKernel TiledKernel::restrictedTo(IndexMath &b, ArrayRef<GmView::Index> origin,
                                      ArrayRef<GmView::Index> sizes) const {
  TiledKernel part = *this;
  part.extents.assign(sizes.begin(), sizes.end());
  for (Step &step : part.steps)
    if (Transfer &transfer = step.transfer; !step.op) {
      auto pick = [&](ArrayRef<GmView::Index> values) {
        return llvm::map_to_vector(transfer.axisOfDim, [&](unsigned axis) { return values[axis]; });
      };
      transfer.view = transfer.view.slice(b, pick(origin), pick(sizes));
    }
  return part;
}

void TiledKernel::renumber(ArrayRef<unsigned> order) {
  SmallVector<unsigned> number(order.size());
  for (auto [position, axis] : llvm::enumerate(order))
    number[axis] = position;
  auto list = [&](SmallVector<unsigned> &old) {
    for (unsigned &axis : old)
      axis = number[axis];
  };
  auto set = [&](AxisSet &old) {
    SmallVector<unsigned> members = axesIn(old);
    list(members);
    old = axisSetOf(members);
  };
  extents = llvm::map_to_vector(order, [&](unsigned axis) { return extents[axis]; });
  set(reduced);
  set(pinned);
  set(axes);
  for (Tile &tile : tiles)
    set(tile.axes);
  for (Step &step : steps) {
    set(step.axes);
    list(step.axisOfLoop);
    list(step.transfer.axisOfDim);
  }
}

static bool canMerge(const TiledKernel &kernel, unsigned outer, unsigned inner) {
  AxisSet both = axisBit(outer) | axisBit(inner);
  auto together = [&](AxisSet set) { return (set & both) == 0 || (set & both) == both; };
  if ((kernel.pinned & both) || !together(kernel.reduced))
    return false;
  return llvm::all_of(kernel.steps, [&](const Step &step) {
    if (!together(step.axes) || (step.transfer.reversed & both))
      return false;
    if (!llvm::all_of(step.outputs, [&](TileId tile) { return together(kernel.tiles[tile].axes); }))
      return false;
    ArrayRef<unsigned> order = step.transfer.axisOfDim;
    size_t dim = llvm::find(order, outer) - order.begin();
    return dim == order.size() ||
           (dim + 1 < order.size() && order[dim + 1] == inner && step.transfer.view.canJoin(dim));
  });
}

/// Removes an axis from everything. `merged` is the extent of the next one, if that takes it in.
static void removeAxis(TiledKernel &kernel, unsigned axis, GmView::Index merged) {
  AxisSet rest = ~axisBit(axis);
  kernel.axes &= rest;
  kernel.reduced &= rest;
  for (Tile &tile : kernel.tiles)
    tile.axes &= rest;
  for (Step &step : kernel.steps) {
    step.axes &= rest;
    Transfer &transfer = step.transfer;
    transfer.reversed &= rest;
    auto *found = llvm::find(transfer.axisOfDim, axis);
    if (found == transfer.axisOfDim.end())
      continue;
    size_t dim = found - transfer.axisOfDim.begin();
    llvm::SmallBitVector dropped(transfer.axisOfDim.size());
    if (merged) {
      transfer.view.dims[dim].joinsNext = true;
      transfer.view.dims[dim + 1].size = merged;
    }
    transfer.view = transfer.view.without(dropped.set(dim));
    transfer.axisOfDim.erase(found);
  }
}

void TiledKernel::mergeAxes(IndexMath &b) {
  for (unsigned axis : axesIn(axes & ~pinned & ~reduced))
    if (isConstantIntValue(extents[axis], 1))
      removeAxis(*this, axis, {});
  SmallVector<unsigned> order = axesIn(axes);
  for (size_t index = 0; index + 1 < order.size(); ++index) {
    unsigned outer = order[index], inner = order[index + 1];
    if (!canMerge(*this, outer, inner))
      continue;
    extents[inner] = b.mul(extents[outer], extents[inner]);
    removeAxis(*this, outer, extents[inner]);
  }
}

TiledKernel copyKernel(IndexMath &b, const GmView &from, const GmView &to, AxisSet reversed) {
  auto order = llvm::to_vector(llvm::seq<unsigned>(to.dims.size()));
  TiledKernel kernel{.extents = to.sizes(), .axes = axisSetOf(order)};
  kernel.store(b.getLoc(), kernel.load(b.getLoc(), {from, order, reversed}), {to, order});
  kernel.mergeAxes(b);
  return kernel;
}

Operation *combinerOf(const Step &step) {
  if (!step.reduces || step.inputs.size() != 1 || step.outputs.size() != 1)
    return nullptr;
  Block &body = step.op->getRegion(0).front();
  Operation &first = body.front();
  bool plain =
      body.getOperations().size() == 2 && first.getNumOperands() == 2 &&
      llvm::all_of(body.getArguments(), [](Value argument) { return argument.hasOneUse(); }) &&
      body.getTerminator()->getOperand(0).getDefiningOp() == &first;
  return plain && arith::getNeutralElement(&first) ? &first : nullptr;
}

} // namespace foothill::schedule
