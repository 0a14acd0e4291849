#include "compiler/Transforms/Legalize/Splitter.h"

#include "compiler/Support/Shaped.h"
#include "compiler/Transforms/Legalize/ScalarLegalizer.h"

#include "mlir/IR/IRMapping.h"

using namespace mlir;

namespace foothill::legalize {
namespace {

/// The generic that defines a tensor by only yielding a value.
linalg::GenericOp definingCopyOrFill(Value tensor) {
  auto producer = tensor.getDefiningOp<linalg::GenericOp>();
  return producer && producer.getNumResults() == 1 && producer.getNumReductionLoops() == 0 &&
                 llvm::hasSingleElement(*producer.getBody())
             ? producer
             : nullptr;
}

Value yieldedBy(linalg::GenericOp generic) { return generic.getBody()->back().getOperand(0); }

/// Reads the source of a broadcast in place of its result.
Access skipBroadcast(Access access) {
  linalg::GenericOp producer = definingCopyOrFill(access.shaped);
  auto argument = producer ? dyn_cast<BlockArgument>(yieldedBy(producer)) : nullptr;
  if (!argument || argument.getOwner() != producer.getBody())
    return access;
  OpOperand *source = producer.getMatchingOpOperand(argument);
  AffineMap read = producer.getMatchingIndexingMap(source);
  AffineMap written = producer.getIndexingMapsArray().back();
  if (!isa<TensorType>(source->get().getType()) || !written.isIdentity() ||
      !read.isProjectedPermutation(true) || !llvm::is_sorted(loopsIn(read)))
    return access;
  return {source->get(), read.compose(access.map)};
}

} // namespace

Value uniformValueOf(Value tensor, OpBuilder &builder) {
  while (isa_and_nonnull<tensor::ExpandShapeOp, tensor::CollapseShapeOp, tensor::ExtractSliceOp,
                         tensor::CastOp>(tensor.getDefiningOp()))
    tensor = tensor.getDefiningOp()->getOperand(0);
  if (SplatElementsAttr splat; matchPattern(tensor, m_Constant(&splat)))
    return builder.create<arith::ConstantOp>(tensor.getLoc(), splat.getSplatValue<TypedAttr>());
  linalg::GenericOp producer = definingCopyOrFill(tensor);
  return producer ? scalarBehind(producer, yieldedBy(producer)) : Value();
}

Splitter::Splitter(linalg::GenericOp generic, ArrayRef<unsigned> order, const Context &context)
    : generic(generic), order(order), context(context), builder(generic),
      extents(loopExtents(builder, generic)) {
  for (OpOperand &operand : generic->getOpOperands())
    if (generic.payloadUsesValueFromOperand(&operand))
      readOperand(operand);
}

void Splitter::readOperand(OpOperand &operand) {
  BlockArgument argument = generic.getMatchingBlockArgument(&operand);
  Value source = operand.get();
  if (Value scalar = isa<ShapedType>(source.getType()) ? uniformValueOf(source, builder) : source)
    return argument.replaceAllUsesWith(scalar);
  Access access = stored[argument] =
      skipBroadcast({source, generic.getMatchingIndexingMap(&operand)});
  Loops &loops = loopsOf[argument];
  loops.resize(order.size());
  for (unsigned loop : loopsIn(access.map))
    loops.set(loop);
}

bool Splitter::isInvariant(Value value) { return value.getParentBlock() != generic.getBody(); }

bool Splitter::isVectorOp(Operation *op) const {
  if (!isIota(op))
    return hasVectorForm(op, context.target);
  std::optional<DType> type = numberTypeOf(op->getResult(0).getType());
  return type && context.target.hasVectorOp(Opcode::Arange, Function::Copy, *type);
}

bool Splitter::isInOrder(AffineMap map) const {
  SmallVector<unsigned> loops = loopsIn(map);
  llvm::erase_if(loops, [&](unsigned loop) { return isConstantIntValue(extents[loop], 1); });
  return llvm::is_sorted(
      loops, [&](unsigned a, unsigned b) { return llvm::find(order, a) < llvm::find(order, b); });
}

bool Splitter::covers(const Loops &loops, AffineMap map) const {
  return llvm::all_of(loopsIn(map), [&](unsigned loop) {
    return loops.test(loop) || isConstantIntValue(extents[loop], 1);
  });
}

LogicalResult Splitter::computeOperands() {
  if (failed(legalizeForVectorUnit(generic, context.target)))
    return failure();
  Block &body = *generic.getBody();
  auto needsStoring = [&](Operation *user) { return user == &body.back() || isVectorOp(user); };
  for (Operation &op : body.without_terminator()) {
    Loops loops(order.size());
    if (auto index = dyn_cast<linalg::IndexOp>(op))
      loops.set(index.getDim());
    bool isVector = isVectorOp(&op);
    for (Value operand : op.getOperands()) {
      if (isInvariant(operand))
        continue;
      loops |= loopsOf[operand];
      // Transposing is an op of its own.
      if (isVector && stored.contains(operand) && !isInOrder(stored[operand].map))
        store(operand);
    }
    for (Value result : op.getResults()) {
      loopsOf[result] = loops;
      // A value that is only yielded may go straight to its destination. A run of scalar ops shares
      // one generic.
      bool isOnlyYielded = result.hasOneUse() && *result.user_begin() == &body.back();
      if (!isOnlyYielded && !result.use_empty() && !result.getType().isIndex() &&
          (isVector || llvm::any_of(result.getUsers(), needsStoring)))
        store(result);
    }
  }
  // On buffers, writing one output could change an input of the next.
  if (generic.hasPureBufferSemantics() && generic.getNumDpsInits() > 1)
    for (Value yielded : body.back().getOperands())
      if (!isInvariant(yielded) && (isa<BlockArgument>(yielded) || !stored.contains(yielded)))
        store(yielded);
  return success();
}

Access Splitter::createTemporary(const Loops &loops, Type element) {
  SmallVector<OpFoldResult> sizes;
  SmallVector<unsigned> kept;
  for (unsigned loop : order)
    if (loops.test(loop)) {
      sizes.push_back(extents[loop]);
      kept.push_back(loop);
    }
  return {foothill::createTemporary(builder, generic, sizes, element),
          AffineMap::getMultiDimMapWithTargets(order.size(), kept, builder.getContext())};
}

Access Splitter::store(Value value) {
  Access access = createTemporary(loopsOf[value], value.getType());
  access.shaped = emit(value, access);
  return stored[value] = access;
}

Value Splitter::computeInto(Value value, Access destination) {
  if (!isInvariant(value) && !stored.contains(value) &&
      !(covers(loopsOf[value], destination.map) && isInOrder(destination.map)))
    store(value);
  return emit(value, destination);
}

Access Splitter::computeAlongAllLoops(Value value) {
  Access access = stored.lookup(value);
  if (access.shaped && loopsOf[value].all())
    return access;
  access = createTemporary(Loops(order.size(), true), value.getType());
  access.shaped = computeInto(value, access);
  return access;
}

/// One generic that computes a value from what is stored.
Value Splitter::emit(Value value, Access destination) {
  SetVector<Value> reached;
  SmallVector<Value> read, inputs;
  SmallVector<Operation *> ops;
  reached.insert(value);
  for (size_t next = 0; next < reached.size(); ++next) {
    Value part = reached[next];
    if (stored.contains(part)) {
      read.push_back(part);
    } else if (!isInvariant(part)) {
      ops.push_back(part.getDefiningOp());
      reached.insert(ops.back()->operand_begin(), ops.back()->operand_end());
    }
  }
  if (ops.size() > 1)
    llvm::sort(ops, [](Operation *a, Operation *b) { return a->isBeforeInBlock(b); });
  if (!ops.empty() && !isVectorOp(ops.back()))
    context.remarkScalarWork(ops.back());

  SmallVector<unsigned> loops = loopsIn(destination.map);
  SmallVector<AffineExpr> renamed(order.size(), builder.getAffineConstantExpr(0));
  for (auto [position, loop] : llvm::enumerate(loops))
    renamed[loop] = builder.getAffineDimExpr(position);
  auto rename = [&](AffineMap map) {
    return map.replaceDimsAndSymbols(renamed, {}, loops.size(), 0);
  };
  SmallVector<AffineMap> maps;
  for (Value part : read) {
    inputs.push_back(stored[part].shaped);
    maps.push_back(rename(stored[part].map));
  }
  maps.push_back(rename(destination.map));

  auto buildBody = [&](OpBuilder &inner, Location loc, ValueRange arguments) {
    IRMapping mapping;
    mapping.map(read, arguments.drop_back());
    for (Operation *op : ops) {
      auto index = dyn_cast<linalg::IndexOp>(op);
      if (!index)
        inner.clone(*op, mapping);
      else if (auto loop = dyn_cast<AffineDimExpr>(renamed[index.getDim()]))
        mapping.map(index, inner.create<linalg::IndexOp>(loc, loop.getPosition()).getResult());
      else
        mapping.map(index, inner.create<arith::ConstantIndexOp>(loc, 0).getResult());
    }
    inner.create<linalg::YieldOp>(loc, mapping.lookupOrDefault(value));
  };
  SmallVector iterators(loops.size(), utils::IteratorType::parallel);
  return writtenBy(
      builder.create<linalg::GenericOp>(generic.getLoc(), tensorTypesOf(destination.shaped), inputs,
                                        destination.shaped, maps, iterators, buildBody));
}

} // namespace foothill::legalize
