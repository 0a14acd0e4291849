// The workspace of a kernel, and the host functions from which a launcher learns what it needs.
#include "compiler/Dialect/Foothill/Foothill.h"
#include "compiler/Dialect/HACC/HACC.h"
#include "compiler/Dialect/HIVM/VectorCalls.h"
#include "compiler/Dialect/MemRefExt/MemRefExt.h"
#include "compiler/Support/Cores.h"
#include "compiler/Support/Halves.h"
#include "compiler/Support/IR.h"
#include "compiler/Transforms/Mix/Passes.h"
#include "compiler/Transforms/Mix/Unplaced.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;

namespace foothill {
#define GEN_PASS_DEF_BINDWORKSPACEARG
#define GEN_PASS_DEF_INSERTINFERLOCKFUNCS
#define GEN_PASS_DEF_INSERTINFERTASKTYPEFUNC
#define GEN_PASS_DEF_INSERTINFERWORKSPACESIZEFUNC
#include "compiler/Transforms/Mix/Passes.h.inc"

namespace {
using hacc::HostFuncType;
using memref_ext::AllocWorkspaceOp;

/// A line of L2, so that no two buffers share one.
constexpr int64_t workspaceAlignment = 512;
constexpr int64_t wordsPerLock = 8;

/// The codes that Triton's launcher knows.
enum TaskType : int8_t { VectorOnly = 10, CubeOnly = 20, OneVectorCore = 31, TwoVectorCores = 32 };

std::optional<int64_t> paddedBytes(AllocWorkspaceOp buffer) {
  MemRefType type = buffer.getType();
  std::optional<DType> element = hivm::dtypeOf(type);
  if (!element || !type.hasStaticShape() || !type.getLayout().isIdentity())
    return std::nullopt;
  return llvm::alignTo(type.getNumElements() * byteWidth(*element), workspaceAlignment);
}

/// Where the buffers that have offsets end. Nothing if a size or an offset is not constant.
std::optional<int64_t> plannedBytes(func::FuncOp function) {
  int64_t end = 0;
  WalkResult walked = function.walk([&](AllocWorkspaceOp buffer) -> WalkResult {
    std::optional<int64_t> bytes = paddedBytes(buffer);
    std::optional<SmallVector<int64_t>> offsets =
        getConstantIntValues(getAsOpFoldResult(buffer.getOffset()));
    if (!bytes || !offsets)
      return failure();
    for (int64_t offset : *offsets)
      end = std::max<int64_t>(end, llvm::alignTo(offset + *bytes, workspaceAlignment));
    return success();
  });
  return walked.wasInterrupted() ? std::nullopt : std::optional(end);
}

/// The halves of a kernel share their workspace and their callbacks, so neither can be done alone.
bool isWholeKernel(func::FuncOp function) {
  return !function.isExternal() && !hacc::isHost(function) && !hivm::isVectorFunction(function) &&
         !halfOf(function.getName());
}

std::string callbackName(func::FuncOp kernel, HostFuncType kind) {
  return (kernel.getName() + "_" + stringifyHostFuncType(kind)).str();
}

bool hasCallback(func::FuncOp kernel, HostFuncType kind) {
  return SymbolTable::lookupSymbolIn(kernel->getParentOp(), callbackName(kernel, kind));
}

void addCallback(func::FuncOp kernel, HostFuncType kind, Type type, int64_t answer) {
  if (hasCallback(kernel, kind))
    return;
  ImplicitLocOpBuilder b(kernel.getLoc(), kernel);
  auto callback = b.create<func::FuncOp>(callbackName(kernel, kind), b.getFunctionType({}, type));
  hacc::setKind(callback, hacc::HACCFuncType::HOST);
  callback->setAttr(hacc::HostFuncTypeAttr::name, b.getAttr<hacc::HostFuncTypeAttr>(kind));
  b.setInsertionPointToStart(callback.addEntryBlock());
  b.create<func::ReturnOp>(b.create<arith::ConstantOp>(b.getIntegerAttr(type, answer)).getResult());
}

SmallVector<func::FuncOp> kernelsOf(ModuleOp module) {
  return llvm::to_vector(llvm::make_filter_range(module.getOps<func::FuncOp>(), isWholeKernel));
}

struct BindWorkspaceArg : impl::BindWorkspaceArgBase<BindWorkspaceArg> {
  void runOnOperation() override {
    func::FuncOp function = getOperation();
    std::optional<int64_t> end = plannedBytes(function);
    if (!isWholeKernel(function) || !end)
      return;
    Value argument = hacc::findArgument(function, hacc::KernelArgType::kWorkspace);
    SmallVector<AllocWorkspaceOp> unplanned;
    function.walk([&](AllocWorkspaceOp buffer) {
      if (buffer.getOffset().empty())
        unplanned.push_back(buffer);
      else if (argument && !buffer.getWorkspaceArg())
        buffer.getWorkspaceArgMutable().assign(argument);
    });
    auto builder = OpBuilder::atBlockBegin(&function.front());
    for (AllocWorkspaceOp buffer : unplanned) {
      Value offset = builder.create<arith::ConstantIndexOp>(buffer.getLoc(), *end);
      *end += *paddedBytes(buffer);
      buffer->replaceAllUsesWith(builder.create<AllocWorkspaceOp>(buffer.getLoc(), buffer.getType(),
                                                                  argument, ValueRange(), offset));
    }
    for (AllocWorkspaceOp buffer : unplanned)
      buffer.erase();
  }
};

struct InsertInferWorkspaceSizeFunc
    : impl::InsertInferWorkspaceSizeFuncBase<InsertInferWorkspaceSizeFunc> {
  void runOnOperation() override {
    for (func::FuncOp kernel : kernelsOf(getOperation()))
      if (int64_t bytes = plannedBytes(kernel).value_or(0))
        addCallback(kernel, HostFuncType::kInferWorkspaceShapeFunction,
                    IndexType::get(&getContext()), bytes);
  }
};

struct InsertInferLockFuncs : impl::InsertInferLockFuncsBase<InsertInferLockFuncs> {
  void runOnOperation() override {
    Type word = IntegerType::get(&getContext(), 64);
    for (func::FuncOp kernel : kernelsOf(getOperation())) {
      int64_t words = 0;
      kernel.walk([&](hivm::CreateSyncBlockLockOp) { words += wordsPerLock; });
      if (words == 0)
        continue;
      addCallback(kernel, HostFuncType::kInferSyncBlockLockNumFunction, word, words);
      addCallback(kernel, HostFuncType::kInferSyncBlockLockInitFunction, word, 0);
    }
  }
};

struct InsertInferTaskTypeFunc : impl::InsertInferTaskTypeFuncBase<InsertInferTaskTypeFunc> {
  void runOnOperation() override {
    for (func::FuncOp kernel : kernelsOf(getOperation()))
      if (hacc::isEntry(kernel) || isMixed(kernel))
        addCallback(kernel, HostFuncType::kInferTaskTypeFunction,
                    IntegerType::get(&getContext(), 8), taskTypeOf(kernel));
  }

  static TaskType taskTypeOf(func::FuncOp kernel) {
    if (isMixed(kernel) || isMixedByKind(kernel))
      return contains(kernel, needsSubBlocks) ? TwoVectorCores : OneVectorCore;
    return contains(kernel, [](Operation *op) { return coreOfWork(op) == CoreKind::Cube; })
               ? CubeOnly
               : VectorOnly;
  }
};

} // namespace
} // namespace foothill
