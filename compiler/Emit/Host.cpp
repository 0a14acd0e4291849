// The host routine: the user's arguments, global memory, and launches.

#include "compiler/Dialect/HACC/HACC.h"
#include "compiler/Dialect/HIVM/VectorCalls.h"
#include "compiler/Emit/Emitter.h"

#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace foothill;
using namespace foothill::emit;

static void appendBits(std::vector<std::byte> &bytes, const APInt &bits) {
  for (unsigned bit = 0; bit < bits.getBitWidth(); bit += 8)
    bytes.push_back(std::byte(bits.getZExtValue() >> bit));
}

Operand RoutineEmitter::allocate(uint32_t buffer, Reg bytes) {
  Operand memory{.space = Space::GM,
                 .type = DType::I8,
                 .value = code.variable(),
                 .buffer = code.constant(buffer),
                 .bytes = bytes};
  code.append({.opcode = Opcode::Allocate,
               .inputs = {inRegister(bytes)},
               .outputs = {inRegister(memory.value)},
               .target = buffer});
  return memory;
}

Operand RoutineEmitter::allocate(StringRef name, Reg bytes, std::vector<std::byte> contents) {
  shared.program.buffers.push_back({name.str(), code.origin, std::move(contents)});
  return allocate(shared.program.buffers.size() - 1, bytes);
}

void RoutineEmitter::allocateGlobal(memref::GlobalOp global) {
  enter(global);
  std::optional<int64_t> bytes = staticBytes(global.getType());
  auto elements = dyn_cast_if_present<DenseElementsAttr>(global.getInitialValueAttr());
  if (!bytes || (!elements && !global.isUninitialized()))
    return refuse("needs dense contents of a type that the chip has");
  std::vector<std::byte> contents;
  for (int64_t i = 0; elements && i < (elements.isSplat() ? 1 : elements.size()); ++i)
    appendBits(contents, isa<FloatType>(elements.getElementType())
                             ? elements.getValues<APFloat>()[i].bitcastToAPInt()
                             : elements.getValues<APInt>()[i]);
  globals[global] = allocate(("@" + global.getName()).str(), code.constant(*bytes), contents);
}

bool RoutineEmitter::emitAllocation(Operation *op) {
  bool onHost = code.core() == CoreKind::Host;
  if (auto release = dyn_cast<memref::DeallocOp>(op)) {
    if (onHost)
      code.append({.opcode = Opcode::Free, .inputs = {inRegister(reg(release.getMemref()))}});
    return true;
  }
  if (!isa<memref::AllocOp, memref::AllocaOp>(op))
    return false;
  auto type = cast<MemRefType>(op->getResult(0).getType());
  std::vector<Reg> sizes = regs(op->getOperands().take_front(type.getNumDynamicDims()));
  if (onHost && spaceOf(type) == Space::GM) {
    Reg bytes = bytesSpanned(layOut({.space = Space::GM}, type, sizes));
    set(op->getResult(0), layOut(allocate(shared.bufferOf(op->getResult(0)), bytes), type, sizes));
  } else if (!type.getMemorySpace() && type.hasStaticShape() && type.getNumElements() == 1) {
    set(op->getResult(0), layOut(inRegister(code.variable()), type, {}));
  } else {
    refuse(isOnChip(spaceOf(type)) ? "has no address yet: its memory must be planned"
                                   : "asks for global memory, which only the host can allocate");
  }
  return true;
}

Operand RoutineEmitter::bindParameter(BlockArgument argument, bool passesPointers) {
  if (!admits(argument.getType()))
    return {};
  Parameter parameter{.name = shared.nameOf(argument), .type = *hivm::dtypeOf(argument.getType())};
  Operand operand = inRegister(code.parameter(), parameter.type);
  if (isa<BaseMemRefType>(argument.getType())) {
    auto type = dyn_cast<MemRefType>(argument.getType());
    if (!type)
      type = MemRefType::get(ShapedType::kDynamic, getElementTypeOrSelf(argument));
    parameter.isBuffer = true;
    parameter.isPointer = type != argument.getType() ||
                          (passesPointers && type.getRank() == 1 && !type.hasStaticShape());
    parameter.buffer = shared.bufferOf(argument);
    operand.space = Space::GM;
    operand.buffer = code.constant(parameter.buffer);
    operand.bytes = code.parameter();
    operand = bindExtents(operand, type, parameter.shape);
  }
  shared.program.parameters.push_back(std::move(parameter));
  return operand;
}

/// Whether the layout, with what it leaves open chosen to that end, is row-major with no gaps.
static bool canBeDense(MemRefType type) {
  auto [strides, offset] = getStridesAndOffset(type);
  int64_t dense = 1;
  for (auto [size, stride] : llvm::reverse(llvm::zip(type.getShape(), strides))) {
    if (size != 1 && !ShapedType::isDynamic(stride) && stride != dense)
      return false;
    dense = ShapedType::isDynamic(size) || ShapedType::isDynamic(dense) ? ShapedType::kDynamic
                                                                        : dense * size;
  }
  return offset == 0 || ShapedType::isDynamic(offset);
}

Operand RoutineEmitter::bindExtents(Operand buffer, MemRefType type, std::vector<int64_t> &shape) {
  std::vector<Reg> dynamicSizes;
  if (canBeDense(type)) {
    for (int64_t size : type.getShape()) {
      Reg extent = code.parameter();
      shape.push_back(ShapedType::isDynamic(size) ? dynamicExtent : size);
      if (ShapedType::isDynamic(size))
        dynamicSizes.push_back(extent);
    }
    return layOut(buffer, type, dynamicSizes);
  }
  if (!type.hasStaticShape()) {
    refuse(llvm::formatv("takes a {0}, whose extents no dense array can give", type));
    return buffer;
  }
  // The user passes a flat array that reaches the view's last element.
  code.parameter();
  buffer = layOut(buffer, type, {});
  int64_t span = *code.constantIn(buffer.offset) + 1;
  for (auto [size, stride] : llvm::zip(type.getShape(), buffer.strides))
    span += std::max<int64_t>(0, (size - 1) * *code.constantIn(stride));
  shape = {span};
  return buffer;
}

void RoutineEmitter::launch(const EmittedKernel &kernel, Reg blocks, const Operands &arguments) {
  const KernelNeeds &wanted = kernel.needs;
  Operands provided;
  for (Operation *global : wanted.globals)
    provided.push_back(globals.lookup(global));
  if (wanted.ownWorkspace)
    provided.push_back(allocateWorkspace(wanted, blocks, 0));
  if (wanted.ownLocks)
    provided.push_back(allocateLocks(wanted, 0));

  func::FuncOp function = kernel.function;
  SmallVector<Type> types(function.getArgumentTypes());
  types.append(provided.size(), bytesType(function.getContext()));
  Operands all = arguments;
  llvm::append_range(all, provided);
  Instruction instruction{
      .opcode = Opcode::Launch, .inputs = {inRegister(blocks)}, .target = kernel.index};
  for (Reg part : openParts(types, all))
    instruction.inputs.push_back(inRegister(part));
  code.append(std::move(instruction));
  for (const Operand &memory : ArrayRef(provided).drop_front(wanted.globals.size()))
    code.append({.opcode = Opcode::Free, .inputs = {inRegister(memory.value)}});
}

Operand RoutineEmitter::allocateWorkspace(const KernelNeeds &wanted, Reg blocks, int64_t atLeast) {
  return allocate("the workspace",
                  code.max(code.mul(blocks, code.constant(wanted.workspaceBytesPerBlock)),
                           code.constant(atLeast)));
}

Operand RoutineEmitter::allocateLocks(const KernelNeeds &wanted, int64_t atLeast) {
  std::vector<std::byte> word;
  appendBits(word, APInt(64, wanted.lockStart));
  return allocate("the locks", code.constant(std::max({wanted.lockWords * 8, atLeast, int64_t(8)})),
                  word);
}

RoutineEmitter::Operands RoutineEmitter::resultsOf(func::FuncOp kernel, const Operands &arguments) {
  Operands results;
  for (Value result : kernel.front().getTerminator()->getOperands()) {
    auto argument = dyn_cast<BlockArgument>(result);
    if (!argument) {
      enter(kernel.front().getTerminator());
      refuse("returns a value from a kernel, which can only write its arguments");
      return {};
    }
    results.push_back(arguments[argument.getArgNumber()]);
  }
  return results;
}

void RoutineEmitter::emitCall(func::CallOp call) {
  auto callee = shared.module.lookupSymbol<func::FuncOp>(call.getCallee());
  if (!callee)
    return refuse("calls a function outside the module");
  Operands arguments = get(call.getOperands());
  if (hivm::isVectorFunction(callee))
    return emitVectorCall(callee, arguments);
  if (code.core() != CoreKind::Host || !hacc::isDevice(callee))
    return set(call.getResults(), emitBody(callee, arguments));

  const EmittedKernel *kernel = shared.kernelOf(callee);
  refused |= !kernel;
  if (refused)
    return;
  func::FuncOp function = kernel->function;
  if (function.getFunctionType() != callee.getFunctionType())
    return refuse("calls a mixed kernel whose halves have another signature");
  Reg blocks = code.constant(hacc::blockDim(callee).value_or(hacc::blockDim(function).value_or(1)));
  for (auto [index, argument] : llvm::enumerate(arguments))
    if (function.getArgAttr(index, "hacc.block_count"))
      blocks = argument.value;
  code.ifThen(code.apply(Function::Gt, DType::I64, {blocks, code.constant(0)}),
              [&] { launch(*kernel, blocks, arguments); });
  set(call.getResults(), resultsOf(function, arguments));
}

/// For each argument, the axis of the grid whose size it is.
static SmallVector<std::optional<size_t>> gridAxes(func::FuncOp kernel) {
  SmallVector<std::optional<size_t>> axes(kernel.getNumArguments());
  for (auto [index, axis] : llvm::enumerate(axes))
    if (auto marked = kernel.getArgAttrOfType<IntegerAttr>(index, "foothill.grid"))
      axis = marked.getValue().urem(3);
  // The vendor's compiler leaves the sizes of a Triton kernel's grid unmarked, at the end.
  bool isFromTriton = kernel->hasAttr("WorkspaceArgIdx") || kernel->hasAttr("SyncBlockLockArgIdx");
  if (isFromTriton && axes.size() >= 3 && llvm::count(axes, std::nullopt) == std::ssize(axes) &&
      llvm::all_of(kernel.getArgumentTypes().take_back(3),
                   [](Type type) { return type.isInteger(32); }))
    for (size_t axis = 0; axis < 3; ++axis)
      axes[axes.size() - 3 + axis] = axis;
  return axes;
}

RoutineEmitter::Operands RoutineEmitter::launchEntry(func::FuncOp entry, ArrayRef<Reg> asked) {
  const EmittedKernel *kernel = shared.kernelOf(entry);
  refused |= !kernel;
  if (refused)
    return {};
  entry = kernel->function;
  Reg one = code.constant(1);
  Reg grid[] = {code.select(code.equal(asked[0], code.constant(0)),
                            code.constant(hacc::blockDim(entry).value_or(1)), asked[0]),
                code.max(asked[1], one), code.max(asked[2], one)};
  Reg blocks = code.mul(code.mul(grid[0], grid[1]), grid[2]);
  if (auto most = entry->getAttrOfType<IntegerAttr>("foothill.most_blocks"))
    blocks = code.apply(Function::Min, DType::I64,
                        {blocks, code.constant(most.getValue().getSExtValue())});
  SmallVector<std::optional<size_t>> axes = gridAxes(entry);
  bool hasGrid = llvm::count(axes, std::nullopt) != std::ssize(axes);

  Operands arguments;
  for (auto [index, argument] : llvm::enumerate(entry.getArguments())) {
    std::optional<hacc::KernelArgType> role = hacc::argumentRole(entry, index);
    auto type = dyn_cast<MemRefType>(argument.getType());
    char slot = SuppliedSlot;
    bool isLocks = role == hacc::KernelArgType::kSyncBlockLock;
    if (type && (isLocks || role == hacc::KernelArgType::kWorkspace)) {
      int64_t declared = staticBytes(type).value_or(0);
      Operand memory = isLocks ? allocateLocks(kernel->needs, declared)
                               : allocateWorkspace(kernel->needs, blocks, declared);
      Reg count = code.floorDiv(memory.bytes, code.constant(byteWidth(*hivm::dtypeOf(type))));
      arguments.push_back(layOut(memory, type, std::vector(type.getNumDynamicDims(), count)));
    } else if (!type && (axes[index] || entry.getArgAttr(index, "hacc.block_count"))) {
      arguments.push_back(inRegister(axes[index] ? grid[*axes[index]] : blocks));
      slot = argument.getType().isInteger(32) ? Count32Slot : Count64Slot;
      if (axes[index])
        slot = GridSlot + *axes[index];
    } else if (type && type.hasStaticShape() && entry.getArgAttr(index, "foothill.result")) {
      Reg bytes = code.constant(staticBytes(type).value_or(0));
      arguments.push_back(layOut(allocate(shared.bufferOf(argument), bytes), type, {}));
      slot = ResultSlot;
    } else if (!type && role == hacc::KernelArgType::kFFTSBaseAddr) {
      arguments.push_back(inRegister(code.constant(0)));
    } else {
      arguments.push_back(bindParameter(argument, hasGrid));
      slot = UserSlot;
    }
    shared.program.launchSlots += slot;
  }
  if (refused)
    return {};
  launch(*kernel, blocks, arguments);
  return resultsOf(entry, arguments);
}

FailureOr<Routine> RoutineEmitter::emitHost(func::FuncOp entry) {
  Reg grid[] = {code.parameter(), code.parameter(), code.parameter()};
  llvm::SetVector<Operation *> used;
  shared.module.walk([&](memref::GetGlobalOp use) {
    used.insert(SymbolTable::lookupNearestSymbolFrom(use, use.getNameAttr()));
  });
  for (Operation *global : used)
    allocateGlobal(cast<memref::GlobalOp>(global));

  enter(entry);
  Operands results;
  if (hacc::isHost(entry)) {
    Operands arguments;
    for (BlockArgument argument : entry.getArguments())
      arguments.push_back(bindParameter(argument, false));
    results = emitBody(entry, arguments);
  } else {
    results = launchEntry(entry, grid);
  }
  if (refused)
    return failure();
  code.append({.opcode = Opcode::Return, .inputs = results});
  return code.finish();
}
