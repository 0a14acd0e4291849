// Device functions as kernels: their cores, their parameters, and the global memory that they
// expect their launcher to provide.

#include "compiler/Dialect/HACC/HACC.h"
#include "compiler/Dialect/MemRefExt/MemRefExt.h"
#include "compiler/Emit/Emitter.h"
#include "compiler/Support/Halves.h"

#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace foothill;
using namespace foothill::emit;

constexpr int64_t wordsPerLock = 8;
/// The task type of a mixed kernel that uses one vector core of each block.
constexpr int64_t oneToOneTask = 31;

static CoreKind coreOf(func::FuncOp function) {
  if (auto declared =
          function->getAttrOfType<hivm::TFuncCoreTypeAttr>(hivm::TFuncCoreTypeAttr::name)) {
    if (declared.getFuncCoreType() == hivm::TFuncCoreType::AIC)
      return CoreKind::Cube;
    if (declared.getFuncCoreType() == hivm::TFuncCoreType::AIV)
      return CoreKind::Vector;
  }
  WalkResult found = function.walk([](Operation *op) {
    bool usesCube = llvm::any_of(op->getOperandTypes(),
                                 [](Type type) { return hivm::spaceOf(type) >= Space::L1; });
    return usesCube ? WalkResult::interrupt() : WalkResult::advance();
  });
  return found.wasInterrupted() || halfOf(function.getName()) == CoreKind::Cube ? CoreKind::Cube
                                                                                : CoreKind::Vector;
}

/// What the host callback `<kernel>_infer_<what>_function` returns, if that is a constant.
static std::optional<int64_t> askHost(ModuleOp module, StringRef kernel, StringRef what) {
  auto callback =
      module.lookupSymbol<func::FuncOp>((kernel + "_infer_" + what + "_function").str());
  if (!callback || callback.isExternal() || callback.getNumResults() != 1)
    return std::nullopt;
  return getConstantIntValue(callback.front().getTerminator()->getOperand(0));
}

std::optional<int64_t> emit::staticBytes(MemRefType type) {
  std::optional<DType> element = hivm::dtypeOf(type);
  if (!type.hasStaticShape() || !element)
    return std::nullopt;
  return type.getNumElements() * byteWidth(*element);
}

static LogicalResult addWorkspace(memref_ext::AllocWorkspaceOp op, bool sizeIsGiven,
                                  KernelNeeds &needs) {
  needs.ownWorkspace |= !op.getWorkspaceArg();
  std::optional<int64_t> bytes = staticBytes(op.getType());
  if (!bytes)
    bytes = annotatedBytes(op);
  int64_t &size = needs.workspaceBytesPerBlock;
  if (op.getOffset().empty() && bytes) {
    needs.offsets[op] = llvm::alignTo(size, blockBytes);
    size = needs.offsets[op] + *bytes;
    return success();
  }
  bool isKnown = bytes.has_value();
  for (Value offset : op.getOffset()) {
    std::optional<int64_t> start = getConstantIntValue(offset);
    isKnown &= start.has_value();
    if (isKnown && !sizeIsGiven)
      size = std::max<int64_t>(size, llvm::alignTo(*start + *bytes, blockBytes));
  }
  if (isKnown || (sizeIsGiven && !op.getOffset().empty()))
    return success();
  return emitError(op.getLoc(), "the size of the workspace is not known before the launch");
}

static LogicalResult addNeeds(func::FuncOp function, bool sizeIsGiven, KernelNeeds &needs,
                              SmallPtrSetImpl<Operation *> &seen) {
  if (!function || !seen.insert(function).second)
    return success();
  int64_t lockWords = 0;
  WalkResult walked = function.walk([&](Operation *op) -> WalkResult {
    if (auto use = dyn_cast<memref::GetGlobalOp>(op)) {
      needs.globals.insert(SymbolTable::lookupNearestSymbolFrom(op, use.getNameAttr()));
    } else if (auto lock = dyn_cast<hivm::CreateSyncBlockLockOp>(op)) {
      needs.ownLocks |= !lock.getLockArg();
      needs.offsets[op] = lockWords * 8;
      lockWords += wordsPerLock;
    } else if (auto workspace = dyn_cast<memref_ext::AllocWorkspaceOp>(op)) {
      return addWorkspace(workspace, sizeIsGiven, needs);
    } else if (auto call = dyn_cast<func::CallOp>(op)) {
      return addNeeds(SymbolTable::lookupNearestSymbolFrom<func::FuncOp>(op, call.getCalleeAttr()),
                      sizeIsGiven, needs, seen);
    }
    return success();
  });
  needs.lockWords = std::max(needs.lockWords, lockWords);
  return failure(walked.wasInterrupted());
}

const EmittedKernel *ProgramEmitter::kernelOf(func::FuncOp function) {
  StringRef name = kernelName(function.getName());
  if (auto found = kernels.find(name); found != kernels.end())
    return &found->second;
  SmallVector<func::FuncOp> parts;
  for (CoreKind core : {CoreKind::Cube, CoreKind::Vector})
    if (auto half = module.lookupSymbol<func::FuncOp>(halfName(name, core)))
      parts.push_back(half);
  if (parts.empty())
    parts.push_back(function);
  if (parts.front().getArgumentTypes() != parts.back().getArgumentTypes()) {
    emitError(parts.back().getLoc(), "the halves of a mixed kernel must take the same arguments");
    return nullptr;
  }

  EmittedKernel emitted;
  emitted.index = program.kernels.size();
  emitted.function = parts.back();
  KernelNeeds &needs = emitted.needs;
  std::optional<int64_t> workspaceBytes = askHost(module, name, "workspace_shape");
  needs.isMixed = parts.size() == 2;
  needs.workspaceBytesPerBlock = workspaceBytes.value_or(0);
  needs.lockWords = askHost(module, name, "sync_block_lock_num").value_or(0);
  needs.lockStart = askHost(module, name, "sync_block_lock_init").value_or(0);
  SmallPtrSet<Operation *, 4> seen;
  for (func::FuncOp part : parts)
    if (failed(addNeeds(part, workspaceBytes.has_value(), needs, seen)))
      return nullptr;

  Kernel kernel{.name = name.str()};
  if (needs.isMixed && askHost(module, name, "task_type") != oneToOneTask)
    kernel.subBlocks = target.vectorCoresPerBlock();
  for (func::FuncOp part : parts) {
    CoreKind core = coreOf(part);
    FailureOr<Routine> routine =
        RoutineEmitter(*this, part.getName(), core).emitKernel(part, needs);
    if (failed(routine))
      return nullptr;
    (core == CoreKind::Cube ? kernel.cube : kernel.vector) = program.routines.size();
    program.routines.push_back(std::move(*routine));
  }
  program.kernels.push_back(std::move(kernel));
  return &(kernels[name] = std::move(emitted));
}

Type emit::bytesType(MLIRContext *context) {
  return UnrankedMemRefType::get(IntegerType::get(context, 8), nullptr);
}

FailureOr<Routine> RoutineEmitter::emitKernel(func::FuncOp function,
                                              const KernelNeeds &kernelNeeds) {
  enter(function);
  needs = &kernelNeeds;
  auto parameter = [&](Type type) { return placeholder(type, [&] { return code.parameter(); }); };
  Operands arguments;
  for (Type type : function.getArgumentTypes())
    if (isOnChip(arguments.emplace_back(parameter(type)).space))
      refuse("takes a buffer on the chip, where the host cannot put one");
  Type bytes = bytesType(function.getContext());
  for (Operation *global : needs->globals)
    globals[global] = parameter(bytes);
  if (needs->ownWorkspace)
    ownWorkspace = parameter(bytes);
  if (needs->ownLocks)
    ownLocks = parameter(bytes);

  shared.module.walk([&](hivm::SetAtomicOp mode) {
    atomicKinds.insert(hivm::AtomicKind::NONE);
    atomicKinds.insert(mode.getKind());
  });
  atomicKind = code.variable();
  code.assign(atomicKind, code.constant(static_cast<int64_t>(hivm::AtomicKind::NONE)));

  emitBody(function, arguments);
  if (refused)
    return failure();
  enter(function.front().getTerminator());
  code.append({.opcode = Opcode::Return});
  return code.finish();
}

bool RoutineEmitter::emitProvidedMemory(Operation *op) {
  if (auto use = dyn_cast<memref::GetGlobalOp>(op)) {
    if (isOnChip(spaceOf(use.getType())))
      refuse("names a constant on the chip, where the host cannot put one");
    Operation *global = SymbolTable::lookupNearestSymbolFrom(op, use.getNameAttr());
    set(use.getResult(), layOut(globals.lookup(global), use.getType(), {}));
    return true;
  }
  if (!needs)
    return false;
  if (auto lock = dyn_cast<hivm::CreateSyncBlockLockOp>(op)) {
    Operand locks = lock.getLockArg() ? get(lock.getLockArg()) : ownLocks;
    set(lock.getResult(),
        layOut(shifted(locks, code.constant(needs->offsets.lookup(op))), lock.getType(), {}));
    return true;
  }
  auto workspace = dyn_cast<memref_ext::AllocWorkspaceOp>(op);
  if (!workspace)
    return false;
  Operand whole = workspace.getWorkspaceArg() ? get(workspace.getWorkspaceArg()) : ownWorkspace;
  Reg offset = workspace.getOffset().empty() ? code.constant(needs->offsets.lookup(op))
                                             : rotate(workspace.getOffset());
  whole = shifted(whole, code.mul(code.identity(0), code.constant(needs->workspaceBytesPerBlock)));
  whole.buffer = code.constant(shared.bufferOf(workspace.getResult()));
  set(workspace.getResult(),
      layOut(shifted(whole, offset), workspace.getType(), regs(workspace.getDynamicSize())));
  return true;
}
