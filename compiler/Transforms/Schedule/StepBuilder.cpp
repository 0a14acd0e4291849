#include "compiler/Transforms/Schedule/StepBuilder.h"

#include "compiler/Dialect/HIVM/HIVM.h"
#include "compiler/Transforms/Schedule/Launch.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;

namespace foothill::schedule {

using Index = StepBuilder::Index;

/// The map from the loops over some axes to an operand that has these.
static AffineMap mapOf(MLIRContext *context, AxisSet loops, ArrayRef<unsigned> order) {
  auto position = [&](unsigned axis) -> unsigned {
    return llvm::popcount(loops & (axisBit(axis) - 1));
  };
  return AffineMap::getMultiDimMapWithTargets(llvm::popcount(loops),
                                              llvm::map_to_vector(order, position), context);
}

bool scansBackwards(Operation *scan) {
  auto reverse = scan->getAttrOfType<BoolAttr>("reverse");
  return reverse && reverse.getValue();
}

static arith::AtomicRMWKind scanCombiner(Operation *scan, Type element) {
  using Kind = arith::AtomicRMWKind;
  bool isFloat = isa<FloatType>(element);
  if (isa<hivm::VCumsumOp>(scan))
    return isFloat ? Kind::addf : Kind::addi;
  if (isa<hivm::VCumprodOp>(scan))
    return isFloat ? Kind::mulf : Kind::muli;
  if (isa<hivm::VCummaxOp>(scan))
    return isFloat ? Kind::maximumf : Kind::maxs;
  return isFloat ? Kind::minimumf : Kind::mins;
}

StepBuilder::StepBuilder(IndexMath &b, const TiledKernel &kernel, const Tiling &tiling,
                         const Target &target)
    : b(b), kernel(kernel), tiling(tiling), target(target),
      offsets(kernel.extents.size(), b.index(0)), sizes(kernel.extents), split(b.index(0)),
      buffers(kernel.tiles.size()) {}

SmallVector<Index> StepBuilder::tileCounts(AxisSet axes) {
  return llvm::map_to_vector(axesIn(axes), [&](unsigned axis) {
    return b.add(b.ceilDiv(kernel.extents[axis], tiling.sizes[axis]),
                 b.index(kernel.hasHeadTile(axis)));
  });
}

/// The elements of the present rows that lie before their first block boundary.
Index StepBuilder::headLength() {
  const Transfer &lead = kernel.steps[*kernel.alignedTo].transfer;
  Index block = b.index(rowAlignment(lead.view.element(), target));
  Index start =
      b.add(lead.view.offset, b.mul(offsets[lead.axisOfDim[0]], lead.view.dims[0].stride));
  return b.rem(b.sub(block, b.rem(start, block)), block);
}

void StepBuilder::moveTo(AxisSet axes, Index number) {
  for (auto [axis, digit] : llvm::zip(axesIn(axes), b.digits(number, tileCounts(axes)))) {
    Index extent = kernel.extents[axis], size = tiling.sizes[axis];
    if (kernel.hasHeadTile(axis)) {
      // A tile of a short row may be narrower than a block.
      Index end = b.add(b.rem(headLength(), size), b.mul(digit, size));
      offsets[axis] = b.min(extent, b.sub(b.max(end, size), size));
      sizes[axis] = b.min(size, b.sub(b.min(extent, end), offsets[axis]));
      continue;
    }
    offsets[axis] = b.mul(digit, size);
    bool even = getConstantIntValue(extent) && getConstantIntValue(size) &&
                isZeroIndex(b.rem(extent, size));
    sizes[axis] = even ? size : b.min(size, b.sub(extent, offsets[axis]));
  }
}

Value StepBuilder::allocate(Type element, ArrayRef<unsigned> order, AxisSet unitAxes,
                            int64_t widening) {
  SmallVector<Index> padded, used;
  for (unsigned axis : order) {
    padded.push_back(unitAxes & axisBit(axis) ? b.index(1) : tiling.sizes[axis]);
    used.push_back(unitAxes & axisBit(axis) ? b.index(1) : sizes[axis]);
  }
  if (widening > 1)
    padded.back() = used.back() = b.mul(used.back(), b.index(widening));
  if (order.size() > 1)
    padded.back() = b.alignUp(padded.back(), rowAlignment(element, target));
  auto inUb = [&](ArrayRef<int64_t> shape) -> Value {
    return b.create<memref::AllocOp>(hivm::withSpace(MemRefType::get(shape, element), Space::UB));
  };

  if (std::optional<SmallVector<int64_t>> shape = getConstantIntValues(padded)) {
    Value buffer = inUb(*shape);
    if (isEqualConstantIntOrValueArray(padded, used))
      return buffer;
    return b.create<memref::SubViewOp>(buffer, SmallVector<Index>(order.size(), b.index(0)), used,
                                       SmallVector<Index>(order.size(), b.index(1)));
  }
  SmallVector<Index> strides(order.size(), b.index(1));
  for (size_t dim = order.size() - 1; dim > 0; --dim)
    strides[dim - 1] = b.mul(strides[dim], padded[dim]);
  Value buffer = inUb(capacityOf(kernel, {element, axisSetOf(order)}, tiling.capacity, target));
  return stridedView(b, buffer, b.index(0), used, strides);
}

Value StepBuilder::gmTile(const Transfer &transfer, int64_t widening) {
  GmView tile = transfer.view;
  if (transfer.splitStride)
    tile.offset = b.add(tile.offset, b.mul(split, transfer.splitStride));
  for (auto [axis, dim] : llvm::zip(transfer.axisOfDim, tile.dims)) {
    Index first = offsets[axis];
    if (transfer.reversed & axisBit(axis))
      first = b.sub(b.sub(kernel.extents[axis], first), sizes[axis]);
    tile.offset = b.add(tile.offset, b.mul(first, dim.stride));
    dim.size = sizes[axis];
  }
  if (widening > 1)
    tile.dims.back().size = b.mul(tile.dims.back().size, b.index(widening));
  // A DMA can permute the outer axes as it goes.
  if (!transfer.isTransposed()) {
    SmallVector<GmView::Dim> dims = tile.dims;
    AxisSet axes = axisSetOf(transfer.axisOfDim);
    for (auto [axis, dim] : llvm::zip(transfer.axisOfDim, dims))
      tile.dims[llvm::popcount(axes & (axisBit(axis) - 1))] = dim;
  }
  return tile.toMemRef(b);
}

void StepBuilder::copy(Value from, ArrayRef<unsigned> fromOrder, Value to,
                       ArrayRef<unsigned> toOrder) {
  AxisSet loops = axisSetOf(toOrder);
  SmallVector<AffineMap> maps = {mapOf(b.getContext(), loops, fromOrder),
                                 mapOf(b.getContext(), loops, toOrder)};
  b.create<linalg::GenericOp>(
      from, to, maps,
      SmallVector<utils::IteratorType>(toOrder.size(), utils::IteratorType::parallel),
      [](OpBuilder &body, Location loc, ValueRange elements) {
        body.create<linalg::YieldOp>(loc, elements.front());
      });
}

Value StepBuilder::flipped(Value buffer, const Transfer &transfer) {
  for (auto [dim, axis] : llvm::enumerate(transfer.axisOfDim))
    if (transfer.reversed & axisBit(axis)) {
      Value next = allocate(transfer.view.element(), transfer.axisOfDim);
      b.create<hivm::VFlipOp>(TypeRange(), buffer, next, dim);
      buffer = next;
    }
  return buffer;
}

/// Loads slices that lie side by side in their rows as one, since longer rows move faster.
bool StepBuilder::loadWithNeighbours(const Step &step) {
  const Transfer &from = step.transfer;
  if (kernel.reduced || !kernel.isStatic() || from.axisOfDim.size() < 2 ||
      !llvm::is_sorted(from.axisOfDim) || !from.isDense() || from.reversed ||
      !(tiling.whole & axisBit(from.axisOfDim.back())))
    return false;
  int64_t length = *getConstantIntValue(from.view.dims.back().size);
  auto slice = [&](int64_t position) -> const Step * {
    std::optional<int64_t> start = getConstantIntValue(from.view.offset);
    auto found = llvm::find_if(kernel.steps, [&](const Step &other) {
      const Transfer &next = other.transfer;
      return start && other.kind == Step::Kind::Load && other.inputs.empty() &&
             !has(other.outputs[0]) && next.view.base == from.view.base &&
             next.axisOfDim == from.axisOfDim &&
             isConstantIntValue(next.view.offset, *start + position * length) &&
             llvm::all_of_zip(next.view.dims, from.view.dims,
                              [](const auto &x, const auto &y) { return x.stride == y.stride; });
    });
    return found == kernel.steps.end() ? nullptr : &*found;
  };
  int64_t first = 0;
  while (length > 0 && slice(first - 1))
    --first;
  SmallVector<const Step *> run;
  while (const Step *next = length > 0 ? slice(first + int64_t(run.size())) : nullptr)
    run.push_back(next);
  if (run.size() < 2 || length % rowAlignment(from.view.element(), target) != 0)
    return false;

  Value wide = allocate(from.view.element(), from.axisOfDim, 0, run.size());
  b.create<hivm::LoadOp>(gmTile(run.front()->transfer, run.size()), wide);
  auto extents = llvm::map_to_vector(from.axisOfDim, [&](unsigned axis) { return sizes[axis]; });
  SmallVector<Index> corner(extents.size(), b.index(0)), steps(extents.size(), b.index(1));
  for (auto [position, member] : llvm::enumerate(run)) {
    corner.back() = b.index(position * length);
    buffers[member->outputs[0]] = b.create<memref::SubViewOp>(wide, corner, extents, steps);
  }
  return true;
}

void StepBuilder::load(const Step &step) {
  if (has(step.outputs[0]) || loadWithNeighbours(step))
    return;
  const Transfer &from = step.transfer;
  SmallVector<unsigned> order = axesIn(step.axes);
  // What the cube core has handed over directly is used where it lies.
  if (hivm::spaceOf(from.view.base.getType()) == Space::UB) {
    buffers[step.outputs[0]] = gmTile(from);
    return;
  }
  Value buffer = allocate(from.view.element(), from.isTransposed() ? from.axisOfDim : order);
  b.create<hivm::LoadOp>(gmTile(from), buffer);
  buffer = flipped(buffer, from);
  buffers[step.outputs[0]] = from.isTransposed() ? allocate(from.view.element(), order) : buffer;
  if (from.isTransposed())
    copy(buffer, from.axisOfDim, buffers[step.outputs[0]], order);
}

void StepBuilder::lookUp(const Step &step) {
  const Transfer &table = step.transfer;
  SmallVector<unsigned> order = axesIn(step.axes);
  AxisSet rowAxes = kernel.tiles[step.inputs[0]].axes;
  Value buffer = buffers[step.outputs[0]] = allocate(table.view.element(), order);
  auto counts = llvm::map_to_vector(axesIn(rowAxes), [&](unsigned axis) { return sizes[axis]; });
  b.loop(b.index(0), b.product(counts), b.index(1), [&](Index number) {
    SmallVector<Index> position = b.digits(number, counts), first;
    Value name = b.create<memref::LoadOp>(buffers[step.inputs[0]],
                                          getValueOrCreateConstantIndexOp(b, b.getLoc(), position));
    Value row = b.create<arith::IndexCastOp>(b.getIndexType(), name);
    GmView source{table.view.base, b.add(table.view.offset, b.mul(row, table.rowStride))};
    for (unsigned axis : order) {
      size_t dim = llvm::find(table.axisOfDim, axis) - table.axisOfDim.begin();
      if (dim == table.axisOfDim.size()) {
        first.push_back(position[llvm::popcount(rowAxes & (axisBit(axis) - 1))]);
        source.dims.push_back({b.index(1), table.rowStride});
        continue;
      }
      first.push_back(b.index(0));
      source.dims.push_back({sizes[axis], table.view.dims[dim].stride});
      source.offset = b.add(source.offset, b.mul(offsets[axis], table.view.dims[dim].stride));
    }
    Value slot = b.create<memref::SubViewOp>(buffer, first, source.sizes(),
                                             SmallVector<Index>(order.size(), b.index(1)));
    b.create<hivm::LoadOp>(source.toMemRef(b), slot);
  });
}

void StepBuilder::store(const Step &step, AxisSet looping) {
  const Transfer &to = step.transfer;
  Index repeats = b.index(0);
  for (unsigned axis : axesIn(looping & ~step.axes))
    repeats = b.add(repeats, offsets[axis]);
  Value buffer = buffers[step.inputs[0]];
  if (to.isTransposed()) {
    buffer = allocate(to.view.element(), to.axisOfDim);
    copy(buffers[step.inputs[0]], axesIn(step.axes), buffer, to.axisOfDim);
  }
  b.when(isZeroIndex(repeats) ? Value() : b.equal(repeats, b.index(0)),
         [&] { b.create<hivm::StoreOp>(buffer, markDisjoint(gmTile(to))); });
}

void StepBuilder::prepare(const Step &step) {
  b.setLoc(step.loc);
  for (auto [index, tile] : llvm::enumerate(step.outputs)) {
    SmallVector<unsigned> order = axesIn(kernel.tiles[tile].axes);
    buffers[tile] = allocate(kernel.tiles[tile].element, order);
    if (step.inits.empty())
      continue;
    if (step.inits[index] != noTile)
      copy(buffers[step.inits[index]], order, buffers[tile], order);
    else if (auto constant = dyn_cast_if_present<Attribute>(step.fills[index]))
      copy(b.create<arith::ConstantOp>(cast<TypedAttr>(constant)), {}, buffers[tile], order);
    else if (step.fills[index])
      copy(step.fills[index].get<Value>(), {}, buffers[tile], order);
  }
}

void StepBuilder::generic(const Step &step) {
  auto original = cast<linalg::GenericOp>(step.op);
  SmallVector<Value> inputs, outputs;
  SmallVector<AffineMap> maps;
  auto add = [&](SmallVector<Value> &list, Value operand, AxisSet axes) {
    list.push_back(operand);
    maps.push_back(mapOf(b.getContext(), step.axes, axesIn(axes)));
  };
  IRMapping mapping;
  SmallVector<BlockArgument> arguments;
  for (auto [tile, operand] : llvm::zip(step.inputs, original.getDpsInputOperands())) {
    BlockArgument argument = original.getMatchingBlockArgument(operand);
    if (tile == noTile) {
      mapping.map(argument, operand->get());
      continue;
    }
    add(inputs, buffers[tile], kernel.tiles[tile].axes);
    arguments.push_back(argument);
  }
  for (TileId tile : step.outputs)
    add(outputs, buffers[tile], kernel.tiles[tile].axes);
  llvm::append_range(arguments, original.getRegionOutputArgs());
  auto iterators = llvm::map_to_vector(axesIn(step.axes), [&](unsigned axis) {
    bool reduced = step.reduces && (kernel.reduced & axisBit(axis));
    return reduced ? utils::IteratorType::reduction : utils::IteratorType::parallel;
  });

  auto op = b.create<linalg::GenericOp>(inputs, outputs, maps, iterators,
                                        [&](OpBuilder &body, Location, ValueRange elements) {
                                          mapping.map(arguments, elements);
                                          for (Operation &inner : *original.getBlock())
                                            body.clone(inner, mapping);
                                        });
  op.walk([&](linalg::IndexOp index) {
    unsigned axis = step.axisOfLoop[index.getDim()];
    index.setDim(llvm::popcount(step.axes & (axisBit(axis) - 1)));
    if (isZeroIndex(offsets[axis]))
      return;
    OpBuilder::InsertionGuard guard(b);
    b.setInsertionPointAfter(index);
    auto shifted = b.create<arith::AddIOp>(index, b.value(offsets[axis]));
    index.getResult().replaceAllUsesExcept(shifted, shifted);
  });
}

void StepBuilder::library(const Step &step) {
  OperationState state(step.loc, step.op->getName());
  for (TileId tile : llvm::concat<const TileId>(step.inputs, step.outputs))
    state.addOperands(buffers[tile]);
  state.addAttributes(step.op->getAttrDictionary().getValue());
  static_cast<OpBuilder &>(b).create(state);
}

void StepBuilder::prepareCarry(const Step &step) {
  const Tile &tile = kernel.tiles[step.outputs[0]];
  carry = allocate(tile.element, axesIn(tile.axes), kernel.reduced);
}

/// Calls `slices` with the first or the last slice of a tile along the axis of a scan. On the last
/// axis that is not on blocks of UB, where only the scalar unit can reach, so there `elements` is
/// called with each position in the tile and in the carry.
void StepBuilder::atEndOfScan(Value tile, bool isLast, function_ref<void(Value)> slices,
                              function_ref<void(ValueRange, ValueRange)> elements) {
  unsigned axis = llvm::countr_zero(kernel.reduced);
  SmallVector<Index> first(sizes.size(), b.index(0)), part = sizes;
  first[axis] = isLast ? b.sub(sizes[axis], b.index(1)) : b.index(0);
  part[axis] = b.index(1);
  if (axis + 1 < sizes.size())
    return slices(b.create<memref::SubViewOp>(tile, first, part,
                                              SmallVector<Index>(sizes.size(), b.index(1))));
  b.loop(b.index(0), b.product(part), b.index(1), [&](Index row) {
    SmallVector<Value> position =
        getValueOrCreateConstantIndexOp(b, b.getLoc(), b.digits(row, part));
    SmallVector<Value> end = position;
    end.back() = b.value(first.back());
    elements(end, position);
  });
}

/// What the earlier tiles came to goes into the first term of this one, so that the terms are
/// combined in one order whatever the tiles are. Nothing else reads the input of a scan.
void StepBuilder::carriedScan(const Step &step) {
  unsigned axis = llvm::countr_zero(kernel.reduced);
  bool backwards = scansBackwards(step.op);
  Value input = buffers[step.inputs[0]], result = buffers[step.outputs[0]];
  arith::AtomicRMWKind kind = scanCombiner(step.op, getElementTypeOrSelf(input));
  auto joinSlices = [&](Value slice) {
    AffineMap all = b.getMultiDimIdentityMap(sizes.size());
    b.create<linalg::GenericOp>(
        ValueRange{carry, slice}, slice, ArrayRef{all, all, all},
        SmallVector<utils::IteratorType>(sizes.size(), utils::IteratorType::parallel),
        [&](OpBuilder &body, Location loc, ValueRange elements) {
          body.create<linalg::YieldOp>(
              loc, arith::getReductionOp(kind, body, loc, elements[0], elements[1]));
        });
  };
  auto joinElements = [&](ValueRange inTile, ValueRange inCarry) {
    Value earlier = b.create<memref::LoadOp>(carry, inCarry);
    Value term = b.create<memref::LoadOp>(input, inTile);
    b.create<memref::StoreOp>(arith::getReductionOp(kind, b, b.getLoc(), earlier, term), input,
                              inTile);
  };
  Index done =
      backwards ? b.sub(b.sub(kernel.extents[axis], offsets[axis]), sizes[axis]) : offsets[axis];
  b.when(b.create<arith::CmpIOp>(arith::CmpIPredicate::ne, b.value(done), b.value(b.index(0))),
         [&] { atEndOfScan(input, backwards, joinSlices, joinElements); });
  library(step);
  atEndOfScan(
      result, !backwards,
      [&](Value slice) { copy(slice, axesIn(kernel.axes), carry, axesIn(kernel.axes)); },
      [&](ValueRange inTile, ValueRange inCarry) {
        b.create<memref::StoreOp>(b.create<memref::LoadOp>(result, inTile), carry, inCarry);
      });
}

void StepBuilder::build(const Step &step, AxisSet looping) {
  b.setLoc(step.loc);
  if (step.kind == Step::Kind::Load)
    return step.transfer.rowStride ? lookUp(step) : load(step);
  if (step.kind == Step::Kind::Store)
    return store(step, looping);
  if (!has(step.outputs[0]))
    prepare(step);
  if (step.kind == Step::Kind::Generic)
    return generic(step);
  return carry ? carriedScan(step) : library(step);
}

} // namespace foothill::schedule
