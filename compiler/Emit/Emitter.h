// The emitter's parts. Each source file of this folder translates one family of ops.
#pragma once

#include "compiler/Dialect/HIVM/HIVM.h"
#include "compiler/Emit/RoutineBuilder.h"
#include "models/Access.h"
#include "models/Target.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace foothill::emit {

using mlir::hivm::dtypeOf;

DType asUnsigned(DType type);
unsigned bitsPerElement(const Operand &view);
/// Axis i of the result is axis `order[i]` of the view.
Operand permuted(const Operand &view, llvm::ArrayRef<int64_t> order);

/// Negative axes count from the last.
uint8_t axisOf(int64_t axis, const Operand &view);
/// The size in GM of a dense buffer.
std::optional<int64_t> staticBytes(mlir::MemRefType type);
/// The size that an annotation gives a buffer of dynamic shape.
std::optional<int64_t> annotatedBytes(mlir::Value buffer);
/// The type by which a kernel takes memory that is none of its arguments.
mlir::Type bytesType(mlir::MLIRContext *context);

/// What a kernel needs from its launcher besides its arguments, in the order of its last
/// parameters: the addresses of its constants, and then of its workspace and its locks.
struct KernelNeeds {
  llvm::SetVector<mlir::Operation *> globals;
  bool isMixed = false;
  int64_t workspaceBytesPerBlock = 0;
  int64_t lockWords = 0;
  int64_t lockStart = 0;
  /// Whether some workspace or lock op names no argument to take its memory from.
  bool ownWorkspace = false;
  bool ownLocks = false;
  /// Byte offsets of the workspace and lock ops that carry none.
  llvm::DenseMap<mlir::Operation *, int64_t> offsets;
};

struct EmittedKernel {
  uint32_t index = noIndex;
  /// Gives the signature: the kernel's function, or one of a mixed kernel's halves.
  mlir::func::FuncOp function;
  KernelNeeds needs;
};

/// What the routines of one Program share.
class ProgramEmitter {
public:
  ProgramEmitter(mlir::ModuleOp module, const Target &target) : module(module), target(target) {}

  uint32_t originOf(mlir::Operation *op);
  /// The entry of Program::buffers for the value that makes a buffer.
  uint32_t bufferOf(mlir::Value value);
  /// What the source calls a value, as in "%acc".
  std::string nameOf(mlir::Value value);
  /// The kernel that `function` is, is half of, or declares. Null after a refusal.
  const EmittedKernel *kernelOf(mlir::func::FuncOp function);

  mlir::ModuleOp module;
  const Target &target;
  Program program;
  std::vector<mlir::Operation *> originOps;
  /// Indices into Program::vectorFunctions.
  llvm::DenseMap<mlir::Operation *, uint32_t> vectorFunctions;

private:
  llvm::DenseMap<mlir::Operation *, uint32_t> origins;
  llvm::DenseMap<mlir::Value, uint32_t> buffers;
  llvm::StringMap<EmittedKernel> kernels;
  llvm::StringMap<std::vector<std::string>> sources; ///< The lines of each file.
};

/// Translates one function, with all that it calls, into one Routine. A refusal is remembered, so
/// that helpers may go on with made-up values until the op that they work on is done.
class RoutineEmitter {
public:
  RoutineEmitter(ProgramEmitter &shared, llvm::StringRef name, CoreKind core)
      : shared(shared), target(shared.target), code(name.str(), core) {}

  mlir::FailureOr<Routine> emitKernel(mlir::func::FuncOp function, const KernelNeeds &kernelNeeds);
  mlir::FailureOr<Routine> emitHost(mlir::func::FuncOp entry);

private:
  using Operands = std::vector<Operand>;
  friend class VectorFunctionEmitter;

  // Control.cpp
  void refuse(const llvm::Twine &reason);
  void enter(mlir::Operation *op);
  bool admits(mlir::Type type);
  const Operand &get(mlir::Value value) const { return values.find(value)->second; }
  Operands get(mlir::ValueRange range) const;
  Reg reg(mlir::OpFoldResult number);
  std::vector<Reg> regs(llvm::ArrayRef<mlir::OpFoldResult> numbers);
  std::vector<Reg> regs(mlir::ValueRange numbers);
  void set(mlir::Value value, Operand operand) { values[value] = std::move(operand); }
  void set(mlir::Value value, Reg reg);
  void set(mlir::ValueRange range, const Operands &operands);
  /// Gives the operands of the block's terminator.
  Operands emitBlock(mlir::Block &block);
  Operands emitBody(mlir::func::FuncOp function, const Operands &arguments);
  void emitOp(mlir::Operation *op);
  bool emitControl(mlir::Operation *op);
  void emitFor(mlir::Operation *op);
  void emitWhile(mlir::Operation *op);
  void emitIf(mlir::Operation *op);
  /// How often the innermost loop has gone round since the routine began.
  Reg loopCounter();
  Reg rotate(mlir::ValueRange choices);
  /// A value of `type` whose parts that the type leaves open are registers from `make`.
  Operand placeholder(mlir::Type type, llvm::function_ref<Reg()> make);
  std::vector<Reg> openParts(mlir::TypeRange types, const Operands &operands);
  Operands variables(mlir::TypeRange types);
  void assign(mlir::TypeRange types, const Operands &targets, const Operands &sources);
  void require(Reg condition, const llvm::Twine &message);
  void settle(const Operands &operands);

  // Scalars.cpp
  bool emitScalar(mlir::Operation *op);
  Reg convert(const Operand &source, DType result, Modes modes = {.wrap = true});
  Operand readAs(Operand operand, bool isUnsigned);
  Operand extended(mlir::Value value, bool isUnsigned);
  std::optional<Reg> emitConversion(mlir::Operation *op);
  std::optional<Reg> emitArithmetic(mlir::Operation *op);
  Reg applyTo(Function function, mlir::ValueRange inputs, bool isUnsigned);
  Reg compareFloats(mlir::Operation *op);
  Reg evaluate(mlir::AffineExpr expression, unsigned dimensions, mlir::ValueRange inputs);
  void emitSelect(mlir::Operation *op);

  // Views.cpp
  bool emitView(mlir::Operation *op);
  Space spaceOf(mlir::Type type);
  /// Lays a view of `type` over the start of `buffer`.
  Operand layOut(Operand buffer, mlir::MemRefType type, const std::vector<Reg> &dynamicSizes);
  Operand shifted(Operand buffer, Reg bytes);
  Reg bytesSpanned(const Operand &view);
  /// `count` elements of `axis`, from `first` in steps of `step`.
  Operand slice(Operand view, unsigned axis, Reg first, Reg count, int64_t step = 1);
  Operand element(mlir::Value memref, mlir::ValueRange indices);
  void emitSubView(mlir::memref::SubViewOp op);
  void emitCollapse(mlir::memref::CollapseShapeOp op);
  void emitExpand(mlir::memref::ExpandShapeOp op);
  void emitPointerCast(mlir::hivm::PointerCastOp op);

  // Transfers.cpp
  bool emitTransfer(mlir::Operation *op);
  /// Appends an instruction that moves or computes data, if this core can run it.
  void issue(Instruction instruction);
  /// The same under the atomic mode in force, if it writes global memory.
  void issueStore(Instruction instruction);
  void setAtomic(Instruction &instruction, mlir::hivm::AtomicKind kind);
  Instruction moveOf(mlir::Value source, mlir::Value destination);
  void addPadding(Instruction &move, const Operand &value, Reg left, std::optional<Reg> right);
  void fillBuffer(mlir::Value view, mlir::Value value, mlir::Value condition);
  Operand fillValue(mlir::Value value, const Operand &destination);
  template <typename Op>
  void emitPaddedMove(Op op, mlir::Value left, mlir::Value right);

  // Cube.cpp
  bool emitCube(mlir::Operation *op);
  /// Adds or drops leading axes of extent 1.
  Operand withRank(Operand view, size_t rank);
  /// The fractals that hold a matrix of this size.
  Operand fractal(mlir::Value value, Reg rows, Reg columns);
  void withUnitFlag(mlir::ArrayAttr modes, mlir::ValueRange conditions, Instruction instruction);
  void emitMmad(mlir::hivm::MmadL1Op op);
  /// Issues the two halves of a fixpipe that has a `dual_dst_mode`.
  void emitDualFixpipe(mlir::hivm::FixpipeOp op, Instruction half);
  void emitFixpipe(mlir::hivm::FixpipeOp op);

  // Vector.cpp
  bool emitVector(mlir::Operation *op);
  bool emitRearrangement(mlir::Operation *op);
  void issueVector(Opcode opcode, Modes modes, Operands inputs, Operands outputs);
  Operand broadcast(Operand input, const Operand &output, llvm::ArrayRef<int64_t> axes);
  void emitElementwise(mlir::Operation *op);
  void emitWideProduct(const Operands &inputs, const Operands &halves);

  // VF/Function.cpp
  void emitVectorCall(mlir::func::FuncOp callee, const Operands &arguments);

  // Sync.cpp
  bool emitSync(mlir::Operation *op);
  Pipe pipeOf(mlir::hivm::PipeAttr pipe);
  void flag(Opcode opcode, Pipe from, Pipe to, Reg id, SyncScope scope = SyncScope::Block);
  void barrier(Pipe pipe);
  void emitSyncBlock(mlir::hivm::SyncBlockOp op);
  void emitLock(mlir::Operation *op);

  // Kernels.cpp
  bool emitProvidedMemory(mlir::Operation *op);

  // Host.cpp
  bool emitAllocation(mlir::Operation *op);
  Operand allocate(uint32_t buffer, Reg bytes);
  Operand allocate(llvm::StringRef name, Reg bytes, std::vector<std::byte> contents = {});
  void allocateGlobal(mlir::memref::GlobalOp global);
  Operand allocateWorkspace(const KernelNeeds &wanted, Reg blocks, int64_t atLeast);
  Operand allocateLocks(const KernelNeeds &wanted, int64_t atLeast);
  Operand bindParameter(mlir::BlockArgument argument, bool passesPointers);
  Operand bindExtents(Operand buffer, mlir::MemRefType type, std::vector<int64_t> &shape);
  Operands resultsOf(mlir::func::FuncOp kernel, const Operands &arguments);
  void launch(const EmittedKernel &kernel, Reg blocks, const Operands &arguments);
  void emitCall(mlir::func::CallOp call);
  Operands launchEntry(mlir::func::FuncOp entry, llvm::ArrayRef<Reg> asked);

  ProgramEmitter &shared;
  const Target &target;
  RoutineBuilder code;
  llvm::DenseMap<mlir::Value, Operand> values;
  mlir::Operation *current = nullptr;
  bool refused = false;
  llvm::SmallVector<mlir::Operation *> callStack;
  llvm::SmallVector<std::optional<Reg>> loopCounters;

  const KernelNeeds *needs = nullptr;
  llvm::DenseMap<mlir::Operation *, Operand> globals;
  Operand ownWorkspace;
  Operand ownLocks;
  /// The kinds that the function's set_atomic ops name, and a variable with the one in force.
  llvm::SmallSetVector<mlir::hivm::AtomicKind, 2> atomicKinds;
  Reg atomicKind = 0;
  /// For each lock, a variable that says whether this core has passed it.
  llvm::DenseMap<mlir::Value, Reg> passedLocks;
};

} // namespace foothill::emit
