#include "compiler/Transforms/Schedule/BuildKernel.h"

#include "compiler/Dialect/HIVM/HIVM.h"
#include "compiler/Support/IR.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/AffineExprVisitor.h"
#include "llvm/ADT/TypeSwitch.h"

#include <map>

using namespace mlir;

namespace foothill::schedule {

namespace {

using Index = GmView::Index;

/// The order of axes that the largest tensors have, so that the fewest bytes are transposed.
SmallVector<unsigned> naturalOrder(const TiledKernel &kernel) {
  std::map<SmallVector<unsigned>, unsigned> votes;
  for (const Step &step : kernel.steps)
    if (step.axes == kernel.axes && !step.transfer.rowStride)
      votes[step.op ? step.axisOfLoop : step.transfer.axisOfDim] += step.op ? 0 : 1;
  if (votes.empty())
    return axesIn(kernel.axes);
  return llvm::max_element(votes, llvm::less_second())->first;
}

/// Drops the steps that no store needs.
void prune(TiledKernel &kernel) {
  BitVector needed(kernel.tiles.size());
  std::vector<Step> kept;
  for (Step &step : llvm::reverse(kernel.steps)) {
    bool acts = step.kind == Step::Kind::Store || (step.op && !isMemoryEffectFree(step.op));
    if (!acts && llvm::none_of(step.outputs, [&](TileId tile) { return needed[tile]; }))
      continue;
    for (TileId tile : step.operands())
      needed.set(tile);
    kept.push_back(std::move(step));
  }
  kernel.steps.assign(kept.rbegin(), kept.rend());
}

class GroupReader {
public:
  GroupReader(IndexMath &b, const FusionGroup &group, TensorHomes &homes) : b(b), homes(homes) {
    kernel.extents.resize(group.axisCount);
    kernel.axes = axisBit(group.axisCount) - 1;
    kernel.reduced = group.reduced;
    for (const FusionGroup::Member &member : group.members)
      findExtents(member.op, member.axisOfLoop);
    for (const FusionGroup::Member &member : group.members)
      add(member.op, member.axisOfLoop);
  }

  TiledKernel finish() {
    prune(kernel);
    kernel.renumber(naturalOrder(kernel));
    return std::move(kernel);
  }

private:
  void findExtents(linalg::GenericOp op, ArrayRef<unsigned> axisOfLoop) {
    for (OpOperand &operand : op->getOpOperands())
      for (auto [dim, expr] : llvm::enumerate(op.getMatchingIndexingMap(&operand).getResults()))
        if (auto loop = dyn_cast<AffineDimExpr>(expr)) {
          Index &extent = kernel.extents[axisOfLoop[loop.getPosition()]];
          if (!extent || (extent.is<Value>() && !ShapedType::isDynamic(op.getShape(&operand)[dim])))
            extent = homes.sizeOf(operand.get(), dim);
        }
  }

  void requireExtent(Location loc, Index size, unsigned axis) {
    Index extent = kernel.extents[axis];
    if (!isEqualConstantIntOrValue(size, extent) &&
        checked.insert({size.getOpaqueValue(), axis}).second)
      b.create<cf::AssertOp>(loc, b.equal(size, extent), "the operands' extents do not agree");
  }

  /// Each loop that an index mentions becomes a dimension, so windows and diagonals are views too.
  Transfer transferOf(Location loc, const GmView &view, AffineMap map,
                      ArrayRef<unsigned> axisOfLoop) {
    Transfer transfer{{view.base, view.offset}};
    for (auto [expr, dim] : llvm::zip(map.getResults(), view.dims)) {
      SmallVector<int64_t> form = *linearForm(expr, map.getNumDims());
      Index &offset = transfer.view.offset;
      offset = b.add(offset, b.mul(dim.stride, b.index(form.pop_back_val())));
      auto loops = llvm::to_vector(llvm::seq<unsigned>(form.size()));
      llvm::stable_sort(loops, [&](unsigned x, unsigned y) { return form[x] > form[y]; });
      for (unsigned loop : loops) {
        if (form[loop] == 0)
          continue;
        unsigned axis = axisOfLoop[loop];
        if (isa<AffineDimExpr>(expr))
          requireExtent(loc, dim.size, axis);
        Index stride = b.mul(dim.stride, b.index(form[loop]));
        size_t known = llvm::find(transfer.axisOfDim, axis) - transfer.axisOfDim.begin();
        if (known < transfer.axisOfDim.size()) {
          transfer.view.dims[known].stride = b.add(transfer.view.dims[known].stride, stride);
          continue;
        }
        transfer.axisOfDim.push_back(axis);
        transfer.view.dims.push_back(
            {kernel.extents[axis], stride, dim.joinsNext && map.isProjectedPermutation()});
      }
    }
    return transfer;
  }

  TileId read(linalg::GenericOp op, OpOperand &operand, ArrayRef<unsigned> axisOfLoop) {
    if (!isa<TensorType>(operand.get().getType()) || !readsElements(operand))
      return noTile;
    if (auto found = computed.find(operand.get()); found != computed.end())
      return found->second;
    AffineMap map = op.getMatchingIndexingMap(&operand);
    auto toAxis = [&](unsigned axis) { return b.getAffineDimExpr(axis); };
    AffineMap onAxes = map.replaceDimsAndSymbols(llvm::map_to_vector(axisOfLoop, toAxis), {},
                                                 kernel.extents.size(), 0);
    auto [entry, isNew] = loaded.try_emplace({operand.get(), onAxes});
    if (isNew)
      entry->second = kernel.load(
          op.getLoc(), transferOf(op.getLoc(), homes.viewOf(operand.get()), map, axisOfLoop));
    return entry->second;
  }

  /// The tile that a body merely passes on, if the result has the same axes.
  TileId forwarded(linalg::GenericOp op, const Step &step) const {
    Block &body = *op.getBlock();
    auto argument = dyn_cast<BlockArgument>(body.getTerminator()->getOperand(0));
    if (op.getNumResults() != 1 || step.reduces || !argument || argument.getOwner() != &body ||
        argument.getArgNumber() >= step.inputs.size())
      return noTile;
    TileId tile = step.inputs[argument.getArgNumber()];
    return tile != noTile && kernel.tiles[tile].axes == step.axes ? tile : noTile;
  }

  /// Makes a step a load of whole rows, if all that its body does is look them up in a table.
  bool becomesLookup(Step &step) {
    auto op = cast<linalg::GenericOp>(step.op);
    tensor::ExtractOp extract = lookupOf(op);
    if (!extract)
      return false;
    GmView table = homes.viewOf(extract.getTensor());
    step.transfer.view = {table.base, table.offset};
    for (auto [index, dim] : llvm::zip(extract.getIndices(), table.dims))
      if (auto loop = index.getDefiningOp<linalg::IndexOp>()) {
        step.transfer.axisOfDim.push_back(step.axisOfLoop[loop.getDim()]);
        step.transfer.view.dims.push_back({dim.size, dim.stride});
      } else {
        step.transfer.rowStride = dim.stride;
      }
    step.kind = Step::Kind::Load;
    step.op = nullptr;
    step.inits.clear();
    kernel.pinned |= step.axes;
    return true;
  }

  /// A body reads other tensors straight from GM.
  void readThroughBuffers(linalg::GenericOp generic) {
    generic.getBlock()->walk([&](Operation *op) {
      if (auto extract = dyn_cast<tensor::ExtractOp>(op)) {
        Value source = homes.viewOf(extract.getTensor()).toMemRef(b);
        IRRewriter(op).replaceOpWithNewOp<memref::LoadOp>(op, source, extract.getIndices());
      } else if (auto dim = dyn_cast<tensor::DimOp>(op); dim && dim.getConstantIndex()) {
        IRRewriter(op).replaceOp(op,
                                 b.value(homes.sizeOf(dim.getSource(), *dim.getConstantIndex())));
      }
    });
  }

  void add(linalg::GenericOp op, ArrayRef<unsigned> axisOfLoop) {
    Step step{.kind = Step::Kind::Generic,
              .loc = op.getLoc(),
              .op = op,
              .axes = axisSetOf(axisOfLoop),
              .axisOfLoop = SmallVector<unsigned>(axisOfLoop),
              .reduces = op.getNumReductionLoops() != 0};
    for (OpOperand *input : op.getDpsInputOperands())
      step.inputs.push_back(read(op, *input, axisOfLoop));
    for (OpOperand &init : op.getDpsInitsMutable()) {
      step.inits.push_back(read(op, init, axisOfLoop));
      bool used = op.payloadUsesValueFromOperand(&init);
      step.fills.push_back(used ? uniformValueOf(init.get()) : OpFoldResult());
    }
    op.getBlock()->walk(
        [&](linalg::IndexOp index) { kernel.pinned |= axisBit(axisOfLoop[index.getDim()]); });

    TileId same = forwarded(op, step);
    if (!becomesLookup(step))
      readThroughBuffers(op);
    SmallVector<std::pair<TileId, Transfer>> stores;
    for (OpResult result : op->getResults()) {
      AffineMap map = op.getIndexingMapMatchingResult(result);
      AxisSet axes = 0;
      for (auto [loop, axis] : llvm::enumerate(axisOfLoop))
        axes |= map.isFunctionOfDim(loop) ? axisBit(axis) : 0;
      TileId tile = same != noTile ? same : kernel.addTile(getElementTypeOrSelf(result), axes);
      step.outputs.push_back(computed[result] = tile);
      for (const GmView &destination : homes.destinationsOf(result))
        stores.push_back({tile, transferOf(op.getLoc(), destination, map, axisOfLoop)});
    }
    if (same == noTile)
      kernel.steps.push_back(std::move(step));
    for (const auto &[tile, transfer] : stores)
      kernel.store(op.getLoc(), tile, transfer);
  }

  IndexMath &b;
  TensorHomes &homes;
  TiledKernel kernel;
  DenseMap<Value, TileId> computed;
  DenseMap<std::pair<Value, AffineMap>, TileId> loaded;
  DenseSet<std::pair<void *, unsigned>> checked;
};

/// The axis along which a library op needs more than one element.
std::optional<int64_t> workingAxis(Operation *op) {
  return llvm::TypeSwitch<Operation *, std::optional<int64_t>>(op)
      .Case<hivm::VCumsumOp, hivm::VCumprodOp, hivm::VCummaxOp, hivm::VCumminOp>(
          [](auto scan) { return scan.getCumDims().front(); })
      .Case([](hivm::VSortOp sort) { return sort.getSortAxis(); })
      .Case([](hivm::VGatherOp gather) { return gather.getGatherAxis().value_or(-1); })
      .Default(std::optional<int64_t>());
}

} // namespace

TiledKernel buildKernel(IndexMath &b, const FusionGroup &group, TensorHomes &homes) {
  return GroupReader(b, group, homes).finish();
}

std::optional<TiledKernel> buildLibraryKernel(IndexMath &b, Operation *op, TensorHomes &homes) {
  std::optional<int64_t> working = workingAxis(op);
  if (!working || op->getNumResults() == 0)
    return std::nullopt;
  auto dps = cast<DestinationStyleOpInterface>(op);
  int64_t rank = cast<ShapedType>(op->getResult(0).getType()).getRank();
  unsigned along = *working < 0 ? *working + rank : *working;

  // A gather's source has an axis of its own, which comes just after the result's.
  bool isGather = isa<hivm::VGatherOp>(op), isScan = !isGather && !isa<hivm::VSortOp>(op);
  TiledKernel kernel;
  SmallVector<unsigned> order;
  for (unsigned dim = 0; dim < rank; ++dim) {
    order.push_back(kernel.extents.size());
    kernel.extents.push_back(homes.sizeOf(op->getResult(0), dim));
    if (isGather && dim == along)
      kernel.extents.push_back(homes.sizeOf(op->getOperand(0), dim));
  }
  kernel.axes = kernel.pinned = axisBit(kernel.extents.size()) - 1;
  (isScan ? kernel.reduced : kernel.whole) = axisBit(along + isGather);

  Step step{.kind = isScan ? Step::Kind::Scan : Step::Kind::Whole,
            .loc = op->getLoc(),
            .op = op,
            .axes = kernel.axes};
  for (Value input : dps.getDpsInputs()) {
    SmallVector<unsigned> axes = order;
    axes[along] += isGather && step.inputs.empty();
    step.inputs.push_back(kernel.load(op->getLoc(), {homes.viewOf(input), axes}));
  }
  for (Type type : op->getResultTypes())
    step.outputs.push_back(kernel.addTile(getElementTypeOrSelf(type), axisSetOf(order)));
  kernel.steps.push_back(step);
  for (auto [result, tile] : llvm::zip(op->getResults(), step.outputs))
    for (const GmView &destination : homes.destinationsOf(result))
      kernel.store(op->getLoc(), tile, {destination, order});
  prune(kernel);
  return kernel;
}

} // namespace foothill::schedule
