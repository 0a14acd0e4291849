// Which instruction of the machine each op is. Legalisation, synchronisation and emission all ask
// here.
#pragma once

#include "compiler/Dialect/HIVM/Dialect.h"

#include "mlir/IR/Builders.h"

namespace mlir::hivm {

/// On a cross-core set or wait, joins the cube core to one vector core only.
inline constexpr llvm::StringLiteral pairedAttrName = "foothill.paired";
/// On a copy from L1 to UB, the vector core whose UB it writes.
inline constexpr llvm::StringLiteral subBlockAttrName = "foothill.sub_block";

/// Whether the op is in an `scf.for` whose `hivm.vf_mode` is SIMT, the iterations of which are
/// threads of the vector unit.
bool runsInThread(Operation *op);

struct InstructionKind {
  foothill::Opcode opcode;
  /// What it computes, folds by, or combines atomically with.
  foothill::Function function = foothill::Function::Copy;
  /// Whether the op's attributes or name make it read signless integers as unsigned.
  bool isUnsigned = false;
};

/// Covers hivm, and memref's load, store and copy. Nothing for ops that are no instruction, or that
/// must first be rewritten, such as `vtanh`.
std::optional<InstructionKind> instructionOf(Operation *op);

/// The pipes of an op that moves or computes data. Operands that name no memory are taken to be in
/// the usual one for the op. The fill of a load's `init_out_buffer` is not counted.
std::optional<foothill::PipeUse> pipesOf(Operation *op);

/// The function that a store of this kind combines with, if there is one.
std::optional<foothill::Function> functionOf(AtomicKind kind);

/// Builds the elementwise op for a function. Returns null if hivm has none, as for Neg.
Operation *createElementwise(OpBuilder &builder, Location location, foothill::Function function,
                             ValueRange sources, Value destination, bool isUnsigned = false);

} // namespace mlir::hivm
