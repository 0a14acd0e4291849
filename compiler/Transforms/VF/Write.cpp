#include "compiler/Dialect/AVE/AVE.h"
#include "compiler/Dialect/Annotation/Annotation.h"
#include "compiler/Dialect/HIVM/VectorCalls.h"
#include "compiler/Support/Shaped.h"
#include "compiler/Transforms/VF/Outline.h"
#include "models/Access.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace mlir::hivmave;

namespace foothill::vfir {
namespace {

/// What the caller passes: the views first, and then the scalars.
struct Arguments {
  explicit Arguments(const Code &code) {
    forEachNode(code, [&](const Node &node) {
      if (node.isAccess())
        views.insert(node.view);
      for (Value dynamic : {node.begin.dynamic, node.end.dynamic})
        if (dynamic)
          scalars.insert(dynamic);
      for (const Operand &operand : node.operands)
        if (auto value = dyn_cast_if_present<Value>(operand.scalar))
          scalars.insert(value);
    });
  }

  llvm::SmallSetVector<unsigned, 8> views;
  SetVector<Value> scalars;
};

Value buildExtent(OpBuilder &b, Location loc, Extent extent, Value dynamic) {
  auto constant = [&](int64_t value) -> Value {
    return b.create<arith::ConstantIndexOp>(loc, value);
  };
  if (!dynamic)
    return constant(extent.factor);
  if (extent.factor != 1)
    dynamic = b.create<arith::MulIOp>(loc, dynamic, constant(extent.factor));
  if (extent.multiple == 1)
    return dynamic;
  Value rest = b.create<arith::RemUIOp>(loc, dynamic, constant(extent.multiple));
  return b.create<arith::SubIOp>(loc, dynamic, rest);
}

class BodyWriter {
public:
  BodyWriter(const Frame &frame, const Arguments &arguments, Block *entry)
      : frame(frame), b(OpBuilder::atBlockEnd(entry)) {
    auto given = entry->args_begin();
    for (unsigned view : arguments.views)
      views[view] = *given++;
    for (Value scalar : arguments.scalars)
      scalars[scalar] = *given++;
    b.setInsertionPoint(b.create<func::ReturnOp>(frame.loc));
    prologueEnd = b.create<arith::ConstantIndexOp>(frame.loc, 0);
    scalars[b.getIndexAttr(0)] = prologueEnd->getResult(0);
  }

  void write(const Code &code) {
    for (const Node &node : code)
      for (auto [reg, value] : llvm::zip(node.results, build(node)->getResults()))
        registers[reg] = value;
  }

private:
  Value valueOf(const Operand &operand) {
    if (operand.reg != none)
      return registers.lookup(operand.reg);
    Value &value = scalars[operand.scalar];
    if (!value)
      value = OpBuilder(prologueEnd)
                  .create<arith::ConstantOp>(frame.loc,
                                             cast<TypedAttr>(cast<Attribute>(operand.scalar)));
    return value;
  }

  Value constant(int64_t value) { return valueOf(OpFoldResult(b.getIndexAttr(value))); }

  Value valueOf(Extent extent) {
    if (!extent.dynamic)
      return constant(extent.factor);
    Value &value = extents[{extent.dynamic, extent.factor, extent.multiple}];
    if (OpBuilder early(prologueEnd); !value)
      value = buildExtent(early, frame.loc, extent, scalars.lookup(extent.dynamic));
    return value;
  }

  /// Each address is computed once, at the head of its loop.
  Value valueOf(Index index) {
    if (index.counter == none)
      return constant(index.offset);
    scf::ForOp loop = loops.lookup(index.counter);
    if (index.offset == 0)
      return loop.getInductionVar();
    Value &value = indices[{index.counter, index.offset}];
    if (!value)
      value =
          OpBuilder::atBlockBegin(loop.getBody())
              .create<arith::AddIOp>(loop.getLoc(), loop.getInductionVar(), constant(index.offset));
    return value;
  }

  bool isAligned(const Node &node, VectorType type) {
    const View &view = frame.views[node.view];
    if (node.indices.empty())
      return view.isAligned;
    // A predicate may be shorter than a block.
    int64_t lanes = std::min(type.getNumElements(), blockBits / view.bits());
    Index last = node.indices.back();
    return view.isAligned && last.offset % lanes == 0 &&
           (last.counter == none ||
            *getConstantIntValue(loops.lookup(last.counter).getStep()) % lanes == 0);
  }

  Operation *buildAccess(const Node &node) {
    VectorType type = frame.types[node.isStore() ? node.operands[1].reg : node.results[0]];
    StringRef name =
        node.reach == Reach::Strided
            ? (node.isStore() ? VFScatterOp::getOperationName() : VFGatherOp::getOperationName())
            : (node.isStore() ? VFMaskedStoreOp::getOperationName() : VFLoadOp::getOperationName());
    OperationState state(node.loc, name);
    state.addOperands(views.lookup(node.view));
    for (Index index : node.indices)
      state.addOperands(valueOf(index));
    ArrayRef<Operand> rest = node.operands;
    if (node.reach == Reach::Strided)
      state.addOperands(valueOf(rest.back()));
    for (const Operand &operand : rest.drop_back(node.reach == Reach::Strided))
      state.addOperands(valueOf(operand));
    if (!node.isStore())
      state.addTypes(type);
    if (node.reach == Reach::Strided)
      return b.create(state);

    // The distributions for elements of 8, 16, 32 and 64 bits follow one another.
    unsigned width = llvm::Log2_32(std::max(type.getElementTypeBitWidth(), 8u) / 8);
    bool isRun = node.reach == Reach::Run;
    MLIRContext *context = b.getContext();
    if (node.isStore())
      state.addAttribute(
          "pattern", StoreDistAttr::get(context, StoreDist(unsigned(isRun ? StoreDist::NORM_B8
                                                                          : StoreDist::ONEPT_B8) +
                                                           width)));
    else
      state.addAttribute(
          "pattern",
          LoadDistAttr::get(context,
                            isRun ? LoadDist::NORM : LoadDist(unsigned(LoadDist::BRC_B8) + width)));
    if (isRun && !isAligned(node, type))
      state.addAttribute(UnalignedAttr::name, UnalignedAttr::get(context));
    return b.create(state);
  }

  Operation *buildLoop(const Node &node) {
    auto inits = llvm::map_to_vector(node.operands,
                                     [&](const Operand &operand) { return valueOf(operand); });
    auto loop =
        b.create<scf::ForOp>(node.loc, valueOf(node.begin), valueOf(node.end), constant(node.step),
                             inits, [](OpBuilder &, Location, Value, ValueRange) {});
    loops[node.counter] = loop;
    for (auto [reg, value] : llvm::zip(node.carried, loop.getRegionIterArgs()))
      registers[reg] = value;
    OpBuilder::InsertionGuard guard(b);
    b.setInsertionPointToEnd(loop.getBody());
    write(node.body);
    b.create<scf::YieldOp>(node.loc, llvm::map_to_vector(node.yields, [&](Register reg) {
                             return registers.lookup(reg);
                           }));
    return loop;
  }

  Operation *build(const Node &node) {
    if (node.isLoop())
      return buildLoop(node);
    if (node.isAccess())
      return buildAccess(node);
    if (node.kind == Node::Kind::Barrier)
      return b.create<VFMemBarOp>(node.loc,
                                  valueOf(OpFoldResult(b.getI32IntegerAttr(int(node.barrier)))));
    if (node.kind == Node::Kind::TailMask)
      return b.create<VFPltMOp>(node.loc, frame.types[node.results[0]], valueOf(node.indices[0]),
                                valueOf(node.end));
    OperationState state(node.loc, node.name);
    for (const Operand &operand : node.operands)
      state.addOperands(valueOf(operand));
    for (Register reg : node.results)
      state.addTypes(frame.types[reg]);
    state.addAttributes(node.attributes.getValue());
    return b.create(state);
  }

  const Frame &frame;
  OpBuilder b;
  Operation *prologueEnd;
  DenseMap<unsigned, Value> views;
  DenseMap<Register, Value> registers;
  DenseMap<Counter, scf::ForOp> loops;
  DenseMap<PointerUnion<Attribute, Value>, Value> scalars;
  DenseMap<std::tuple<Value, int64_t, int64_t>, Value> extents;
  DenseMap<std::pair<Counter, int64_t>, Value> indices;
};

func::FuncOp buildFunction(const Frame &frame, const Code &code, const Arguments &arguments,
                           StringRef name, TypeRange types) {
  Builder b(frame.loc.getContext());
  auto function = func::FuncOp::create(frame.loc, name, b.getFunctionType(types, {}));
  function.setPrivate();
  function->setAttr(hivm::vectorFunctionAttrName, b.getUnitAttr());
  function->setAttr("no_inline", b.getUnitAttr());
  BodyWriter(frame, arguments, function.addEntryBlock()).write(code);
  return function;
}

Value allocateScratch(OpBuilder &b, Location loc, const View &view) {
  SmallVector<int64_t> shape;
  SmallVector<OpFoldResult> sizes;
  for (const View::Dim &dim : view.dims) {
    shape.push_back(*dim.bound);
    sizes.push_back(dim.size.dynamic ? OpFoldResult(buildExtent(b, loc, dim.size, dim.size.dynamic))
                                     : b.getIndexAttr(dim.size.factor));
  }
  Value buffer = b.create<memref::AllocOp>(
      loc, hivm::withSpace(MemRefType::get(shape, view.element), Space::UB));
  return b.create<memref::SubViewOp>(
      loc, buffer, SmallVector<OpFoldResult>(shape.size(), b.getIndexAttr(0)), sizes,
      SmallVector<OpFoldResult>(shape.size(), b.getIndexAttr(1)));
}

/// A memref with just the view's axes.
Value materialize(OpBuilder &b, Location loc, const View &view) {
  if (view.scratch)
    return allocateScratch(b, loc, view);
  SmallVector<int64_t> shape;
  for (auto [size, isUnit] :
       llvm::zip(cast<MemRefType>(view.memref.getType()).getShape(), view.isUnit))
    if (!isUnit)
      shape.push_back(size);
  auto expand = view.memref.getDefiningOp<memref::ExpandShapeOp>();
  Value memref = expand && expand.getSrcType().getShape() == ArrayRef(shape)
                     ? expand.getSrc()
                     : dropUnitAxes(b, loc, view.memref, view.isUnit);
  if (shape.size() == view.dims.size())
    return memref;
  SmallVector<ReassociationIndices> groups;
  int64_t axis = 0;
  for (const View::Dim &dim : view.dims) {
    groups.emplace_back(llvm::to_vector(llvm::seq(axis, axis + dim.axisCount)));
    axis += dim.axisCount;
  }
  return b.create<memref::CollapseShapeOp>(loc, memref, groups);
}

/// Lists, users first, the ops that only attend to a buffer, if there are no others.
bool listAttendants(Value memref, SetVector<Operation *> &ops) {
  return llvm::all_of(memref.getUsers(), [&](Operation *user) {
    bool attends = isa<ViewLikeOpInterface>(user)
                       ? listAttendants(user->getResult(0), ops)
                       : isa<annotation::MarkOp, memref::DeallocOp>(user);
    ops.insert(user);
    return attends;
  });
}

} // namespace

void outline(const Frame &frame, const Code &code, StringRef name, bool isOpen, Operation *anchor,
             SymbolTable &symbols, ArrayRef<ViewPair> inPlace) {
  if (code.empty())
    return;
  Arguments arguments(code);
  OpBuilder b(anchor);
  SmallVector<Value> operands;
  for (unsigned view : arguments.views)
    operands.push_back(materialize(b, frame.loc, frame.views[view]));
  llvm::append_range(operands, arguments.scalars);
  func::FuncOp function =
      buildFunction(frame, code, arguments, name, ValueRange(operands).getTypes());
  if (isOpen)
    function->setAttr(openAttrName, b.getUnitAttr());
  symbols.insert(function, anchor->getParentOfType<func::FuncOp>()->getIterator());
  Operation *call = b.create<func::CallOp>(frame.loc, function, operands);
  call->setAttr(hivm::vectorFunctionAttrName, b.getUnitAttr());
  call->setAttr("no_inline", b.getUnitAttr());
  SmallVector<int32_t> positions;
  for (auto [source, result] : inPlace)
    if (arguments.views.contains(source) && arguments.views.contains(result))
      for (unsigned view : {source, result})
        positions.push_back(
            static_cast<int32_t>(llvm::find(arguments.views, view) - arguments.views.begin()));
  if (!positions.empty())
    call->setAttr(hivm::inPlaceAttrName, b.getDenseI32ArrayAttr(positions));
}

OwningOpRef<func::FuncOp> buildDetached(const Frame &frame, const Code &code,
                                        SmallVectorImpl<int64_t> &dynamicValues) {
  Arguments arguments(code);
  SmallVector<Type> types;
  for (unsigned index : arguments.views) {
    const View &view = frame.views[index];
    SmallVector<int64_t> shape, strides;
    for (const View::Dim &dim : view.dims) {
      shape.push_back(dim.size.constant().value_or(ShapedType::kDynamic));
      strides.push_back(dim.stride.constant().value_or(ShapedType::kDynamic));
      if (dim.size.dynamic)
        dynamicValues.push_back(frame.limits.typical(dim.size));
    }
    auto layout = StridedLayoutAttr::get(frame.loc.getContext(), 0, strides);
    types.push_back(hivm::withSpace(MemRefType::get(shape, view.element, layout), Space::UB));
  }
  for (Value scalar : arguments.scalars) {
    types.push_back(scalar.getType());
    if (scalar.getType().isIndex())
      dynamicValues.push_back(frame.limits.typical({1, scalar}));
  }
  return buildFunction(frame, code, arguments, "candidate", types);
}

void dropUnusedBuffers(func::FuncOp kernel) {
  SmallVector<Operation *> ops;
  kernel.walk([&](Operation *op) {
    if (isa<ViewLikeOpInterface, memref::DimOp>(op) || isOnChipAllocation(op))
      ops.push_back(op);
  });
  for (Operation *op : llvm::reverse(ops)) {
    SetVector<Operation *> attendants;
    if (!op->use_empty() &&
        !(isOnChipAllocation(op) && listAttendants(op->getResult(0), attendants)))
      continue;
    for (Operation *attendant : attendants)
      attendant->erase();
    if (isOnChipAllocation(op) || isMemoryEffectFree(op))
      op->erase();
  }
}

} // namespace foothill::vfir
