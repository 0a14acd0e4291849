// Memrefs, flattened to registers, and the scalar unit's accesses to them.

#include "compiler/Dialect/Annotation/Annotation.h"
#include "compiler/Dialect/HIVM/Instructions.h"
#include "compiler/Emit/Emitter.h"

#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace foothill;
using namespace foothill::emit;

Space RoutineEmitter::spaceOf(Type type) {
  Attribute space = cast<BaseMemRefType>(type).getMemorySpace();
  auto known = dyn_cast_if_present<hivm::AddressSpaceAttr>(space);
  if (space && (!known || known.getAddressSpace() == hivm::AddressSpace::SSBUF))
    refuse(llvm::formatv("uses the memory {0}, which is not modelled", space));
  return hivm::spaceOf(type);
}

Operand RoutineEmitter::layOut(Operand buffer, MemRefType type,
                               const std::vector<Reg> &dynamicSizes) {
  if (type.getNumDynamicDims() != std::ssize(dynamicSizes)) {
    refuse("does not give each dynamic extent");
    return buffer;
  }
  auto [strides, offset] = getStridesAndOffset(type);
  buffer.type = *dtypeOf(type);
  buffer.offset = code.constant(ShapedType::isDynamic(offset) ? 0 : offset);
  buffer.sizes.resize(type.getRank());
  buffer.strides.resize(type.getRank());
  auto dynamicSize = dynamicSizes.rbegin();
  Reg dense = code.constant(1);
  for (int64_t axis = type.getRank() - 1; axis >= 0; --axis) {
    buffer.sizes[axis] =
        type.isDynamicDim(axis) ? *dynamicSize++ : code.constant(type.getDimSize(axis));
    buffer.strides[axis] =
        ShapedType::isDynamic(strides[axis]) ? dense : code.constant(strides[axis]);
    dense = code.mul(buffer.sizes[axis], buffer.strides[axis]);
  }
  return buffer;
}

std::vector<Reg> RoutineEmitter::regs(ValueRange numbers) {
  return regs(SmallVector<OpFoldResult>(numbers.begin(), numbers.end()));
}

Operand RoutineEmitter::shifted(Operand buffer, Reg bytes) {
  buffer.value = code.add(buffer.value, bytes);
  buffer.bytes = buffer.space == Space::GM
                     ? code.constant(-1)
                     : code.max(code.sub(buffer.bytes, bytes), code.constant(0));
  return buffer;
}

unsigned emit::bitsPerElement(const Operand &view) {
  return view.space == Space::GM ? 8 * byteWidth(view.type) : bitWidth(view.type);
}

Operand emit::permuted(const Operand &view, ArrayRef<int64_t> order) {
  Operand result = view;
  for (auto [axis, from] : llvm::enumerate(order)) {
    result.sizes[axis] = view.sizes[from];
    result.strides[axis] = view.strides[from];
  }
  return result;
}

Reg RoutineEmitter::bytesSpanned(const Operand &view) {
  Reg count = code.constant(view.sizes.empty());
  for (auto [size, stride] : llvm::zip(view.sizes, view.strides))
    count = code.max(count, code.mul(size, stride));
  count = code.add(count, view.offset);
  unsigned bits = bitsPerElement(view);
  return bits < 8 ? code.ceilDiv(count, code.constant(8))
                  : code.mul(count, code.constant(bits / 8));
}

Operand RoutineEmitter::slice(Operand view, unsigned axis, Reg first, Reg count, int64_t step) {
  view.offset = code.add(view.offset, code.mul(first, view.strides[axis]));
  view.sizes[axis] = count;
  view.strides[axis] = code.mul(view.strides[axis], code.constant(step));
  return view;
}

Operand RoutineEmitter::element(Value memref, ValueRange indices) {
  Operand view = get(memref);
  for (auto [index, stride] : llvm::zip(indices, view.strides))
    view.offset = code.add(view.offset, code.mul(reg(index), stride));
  view.sizes.clear();
  view.strides.clear();
  if (view.space != Space::GM && view.space != Space::UB && view.isView())
    refuse(llvm::formatv("cannot reach {0} from the scalar unit", nameOf(view.space)));
  return view;
}

void RoutineEmitter::emitSubView(memref::SubViewOp op) {
  const Operand source = get(op.getSource());
  Operand view = source;
  view.sizes.clear();
  view.strides.clear();
  llvm::SmallBitVector dropped = op.getDroppedDims();
  for (auto [axis, first, count, step] :
       llvm::enumerate(op.getMixedOffsets(), op.getMixedSizes(), op.getMixedStrides())) {
    view.offset = code.add(view.offset, code.mul(reg(first), source.strides[axis]));
    if (dropped[axis])
      continue;
    view.sizes.push_back(reg(count));
    view.strides.push_back(code.mul(reg(step), source.strides[axis]));
  }
  set(op.getResult(), view);
}

void RoutineEmitter::emitCollapse(memref::CollapseShapeOp op) {
  const Operand source = get(op.getSrc());
  Operand view = source;
  view.sizes.clear();
  view.strides.clear();
  Reg one = code.constant(1);
  for (const ReassociationIndices &group : op.getReassociationIndices()) {
    // The stride is that of the last axis that is longer than 1.
    Reg size = one;
    Reg stride = source.strides[group.front()];
    for (int64_t axis : group) {
      size = code.mul(size, source.sizes[axis]);
      stride = code.select(code.equal(source.sizes[axis], one), stride, source.strides[axis]);
    }
    view.sizes.push_back(size);
    bool isDense = op.getSrcType().getLayout().isIdentity();
    view.strides.push_back(isDense ? source.strides[group.back()] : stride);
  }
  set(op.getResult(), view);
}

void RoutineEmitter::emitExpand(memref::ExpandShapeOp op) {
  const Operand source = get(op.getSrc());
  Operand view = source;
  Builder builder(op);
  view.sizes = regs(getMixedValues(op.getStaticOutputShape(), op.getOutputShape(), builder));
  view.strides.assign(view.sizes.size(), code.constant(1));
  for (auto [group, innermost] : llvm::zip(op.getReassociationIndices(), source.strides)) {
    Reg stride = innermost;
    for (int64_t axis : llvm::reverse(group)) {
      view.strides[axis] = stride;
      stride = code.mul(stride, view.sizes[axis]);
    }
  }
  set(op.getResult(), view);
}

std::optional<int64_t> emit::annotatedBytes(Value buffer) {
  for (Operation *user : buffer.getUsers())
    if (auto bytes = user->getAttrOfType<IntegerAttr>(annotation::bufferSizeAttrName))
      return bytes.getInt();
  return std::nullopt;
}

void RoutineEmitter::emitPointerCast(hivm::PointerCastOp op) {
  auto type = dyn_cast<MemRefType>(op.getType());
  if (!type || op.getAddrs().empty())
    return refuse("needs an address and a ranked type");
  Operand buffer{.space = spaceOf(type),
                 .value = rotate(op.getAddrs()),
                 .buffer = code.constant(shared.bufferOf(op.getResult())),
                 .bytes = code.constant(-1)};
  std::vector<Reg> sizes = regs(op.getDynamicSizes());
  if (sizes.empty() && buffer.space == Space::GM)
    sizes.resize(type.getNumDynamicDims(), code.constant(0));
  buffer = layOut(buffer, type, sizes);
  if (isOnChip(buffer.space)) {
    std::optional<int64_t> bound = type.hasStaticShape() ? std::nullopt : annotatedBytes(op);
    Reg block = code.constant(blockBytes);
    buffer.bytes =
        code.mul(code.ceilDiv(bound ? code.constant(*bound) : bytesSpanned(buffer), block), block);
  }
  set(op.getResult(), buffer);
}

bool RoutineEmitter::emitView(Operation *op) {
  bool handled = true;
  llvm::TypeSwitch<Operation *>(op)
      .Case([&](memref::SubViewOp subview) { emitSubView(subview); })
      .Case([&](memref::CollapseShapeOp collapse) { emitCollapse(collapse); })
      .Case([&](memref::ExpandShapeOp expand) { emitExpand(expand); })
      .Case([&](hivm::PointerCastOp pointer) { emitPointerCast(pointer); })
      .Case<memref::CastOp, memref::MemorySpaceCastOp, hivm::BitcastOp>([&](auto) {
        Operand view = get(op->getOperand(0));
        auto type = dyn_cast<MemRefType>(op->getResult(0).getType());
        view.type = *dtypeOf(op->getResult(0).getType());
        if (bitsPerElement(view) != bitsPerElement(get(op->getOperand(0))))
          return refuse("changes the width of the elements");
        if (type && type.getRank() != std::ssize(view.sizes)) {
          if (!type.hasStaticShape())
            return refuse("gives a shape to a buffer whose extents are unknown");
          view = layOut(view, type, {});
        }
        set(op->getResult(0), view);
      })
      .Case([&](memref::ReinterpretCastOp cast) {
        Operand view = get(cast.getSource());
        view.offset = reg(cast.getMixedOffsets().front());
        view.sizes = regs(cast.getMixedSizes());
        view.strides = regs(cast.getMixedStrides());
        set(cast.getResult(), view);
      })
      .Case([&](memref::ViewOp view) {
        Operand bytes = get(view.getSource());
        set(view.getResult(),
            layOut(shifted(bytes, code.add(bytes.offset, reg(view.getByteShift()))), view.getType(),
                   regs(view.getSizes())));
      })
      .Case([&](memref::TransposeOp transpose) {
        SmallVector<int64_t> order;
        for (unsigned axis = 0; axis < transpose.getPermutation().getNumResults(); ++axis)
          order.push_back(transpose.getPermutation().getDimPosition(axis));
        set(transpose.getResult(), permuted(get(transpose.getIn()), order));
      })
      .Case([&](memref::DimOp dim) {
        const std::vector<Reg> &sizes = get(dim.getSource()).sizes;
        Reg size = code.constant(0);
        for (auto [axis, extent] : llvm::enumerate(sizes))
          size = code.select(code.equal(reg(dim.getIndex()), code.constant(int64_t(axis))), extent,
                             size);
        set(dim.getResult(), size);
      })
      .Case([&](memref::ExtractStridedMetadataOp metadata) {
        const Operand view = get(metadata.getSource());
        set(metadata.getBaseBuffer(),
            layOut(view, cast<MemRefType>(metadata.getBaseBuffer().getType()), {}));
        set(metadata.getOffset(), view.offset);
        for (auto [value, size] : llvm::zip(metadata.getSizes(), view.sizes))
          set(value, size);
        for (auto [value, stride] : llvm::zip(metadata.getStrides(), view.strides))
          set(value, stride);
      })
      .Case([&](memref::ExtractAlignedPointerAsIndexOp pointer) {
        set(pointer.getResult(), reg(pointer.getSource()));
      })
      .Case([&](memref::LoadOp load) {
        Operand source = element(load.getMemref(), load.getIndices());
        set(load.getResult(), code.variable());
        if (!source.isView())
          return code.assign(reg(load.getResult()), source.value);
        code.append({.opcode = Opcode::ScalarLoad,
                     .modes = {.simt = hivm::runsInThread(op)},
                     .inputs = {source},
                     .outputs = {get(load.getResult())}});
      })
      .Case([&](memref::StoreOp store) {
        Operand destination = element(store.getMemref(), store.getIndices());
        if (!destination.isView())
          return code.assign(destination.value, reg(store.getValue()));
        code.append({.opcode = Opcode::ScalarStore,
                     .modes = {.simt = hivm::runsInThread(op)},
                     .inputs = {get(store.getValue())},
                     .outputs = {destination}});
      })
      .Case([](memref::AssumeAlignmentOp) {})
      .Default([&](Operation *) { handled = false; });
  return handled;
}
