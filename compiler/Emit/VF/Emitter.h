// Translates a vector function: `ave` ops into steps, and all else into its scalar routine.
#pragma once

#include "compiler/Emit/Emitter.h"
#include "compiler/Emit/VF/Allocate.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace foothill::emit {

struct EmittedVectorFunction {
  /// Its parameters are each scalar argument and, for a memref, the offset, sizes and strides that
  /// the type leaves open.
  Routine routine;
  vf::Code code;
  /// The arguments that are the call's inputs, and its outputs.
  llvm::SetVector<unsigned> reads;
  llvm::SetVector<unsigned> writes;
  unsigned vectors = 0; ///< This and the next two are as in Allocation.
  unsigned predicates = 0;
  unsigned spills = 0;
};

class VectorFunctionEmitter {
public:
  VectorFunctionEmitter(ProgramEmitter &shared, mlir::func::FuncOp function)
      : function(function), scalar(shared, function.getName(), CoreKind::Vector), code(scalar.code),
        target(shared.target) {}

  mlir::FailureOr<EmittedVectorFunction> run();

private:
  using Register = vf::Register;
  using Step = vf::Step;

  // Function.cpp
  void refuse(const llvm::Twine &reason) { scalar.refuse(reason); }
  void bindArguments();
  void findLoadedScalars();
  /// Whether a value is a vector, or a scalar that comes from UB and so is kept in one lane.
  bool isInRegister(mlir::Value value) const;
  void emitBlock(mlir::Block &block);
  void emitOp(mlir::Operation *op);
  void emitFor(mlir::scf::ForOp loop);
  void emitIf(mlir::scf::IfOp branch);
  /// Opens a loop or a branch, and gives the trips that the routine is to make.
  Reg open(vf::Op op, Reg trips);
  /// Gives `variables` new places of their own, and then values, all at once.
  void declare(mlir::ValueRange variables);
  void assign(mlir::ValueRange variables, mlir::ValueRange sources);
  void alias(mlir::ValueRange names, mlir::ValueRange variables);

  // Registers.cpp
  /// A register of this type with no number yet.
  Register shapeOf(mlir::Type type);
  /// The register that holds a value. A scalar is put in a lane.
  Register registerOf(mlir::Value value);
  Register maskOf(mlir::Value value, unsigned lanes);
  /// What a `pge` gives on this many lanes. Each such mask is made once, at the start.
  Register fixedMask(mlir::Operation *op, unsigned lanes);
  /// Adds a vector, or a scalar for each lane of `shape`, to the sources of a step.
  void addSource(Step &step, mlir::Value value, Register shape);
  uint32_t supply(const Operand &operand);
  /// Appends a step and gives its result, which it numbers if `step.result` is only a shape.
  Register add(Step step);
  Register copy(Register to, Register from);
  void set(mlir::Value value, Register reg);
  bool emitPredicate(mlir::Operation *op);
  bool emitFill(mlir::Operation *op);
  bool emitShuffle(mlir::Operation *op);

  // Arithmetic.cpp
  void requireOp(Opcode opcode, Function computed, DType type);
  bool emitArithmetic(mlir::Operation *op);
  bool emitReduction(mlir::Operation *op);
  bool emitConversion(mlir::Operation *op);

  // Memory.cpp
  bool emitAccess(mlir::Operation *op);
  /// An access to the element that `indices` name.
  Step access(vf::Op op, const char *name, mlir::Value base, mlir::ValueRange indices);
  void emitLoad(mlir::Operation *op);
  void emitStore(mlir::Operation *op);
  void emitIndexed(Step step, mlir::Value indices, mlir::Value mask);

  mlir::func::FuncOp function;
  RoutineEmitter scalar;
  RoutineBuilder &code;
  const Target &target;
  EmittedVectorFunction emitted;
  std::vector<Draft> prologue; ///< The fixed masks.
  std::vector<Draft> drafts;
  uint32_t values = 0;
  unsigned loopDepth = 0;
  llvm::DenseMap<mlir::Value, Register> registers;
  llvm::DenseSet<mlir::Value> loadedScalars;
  std::map<std::array<int, 3>, Register> fixedMasks;
};

inline vf::Register retyped(vf::Register reg, DType type) {
  reg.lanes = reg.bytes() / byteWidth(type);
  reg.type = type;
  return reg;
}

inline DType unsignedOfWidth(unsigned bits) {
  return bits == 8 ? DType::U8 : bits == 16 ? DType::U16 : bits == 32 ? DType::U32 : DType::U64;
}

} // namespace foothill::emit
