// Takes a linalg.generic apart into generics of one op each.
#pragma once

#include "compiler/Conversion/HFusionToHIVM/ScalarFunction.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "llvm/ADT/SmallBitVector.h"

namespace foothill::legalize {

struct Context {
  const Target &target;
  /// Whether to tell the user of work that is left to the scalar unit.
  bool remarks;

  void remarkScalarWork(mlir::Operation *op) const;
};

/// A tensor or buffer, and the map from the loops of the generic that is being split.
struct Access {
  mlir::Value shaped;
  mlir::AffineMap map;
};

class Splitter {
public:
  /// `order` lists all loops in the order in which temporaries have them.
  Splitter(mlir::linalg::GenericOp generic, llvm::ArrayRef<unsigned> order, const Context &context);

  /// Legalizes the body and computes, before the generic, all that its yielded values need.
  mlir::LogicalResult computeOperands();

  /// Writes a yielded value to a destination, and gives what then holds it.
  mlir::Value computeInto(mlir::Value value, Access destination);
  /// A yielded value along all the loops.
  Access computeAlongAllLoops(mlir::Value value);

private:
  using Loops = llvm::SmallBitVector;

  void readOperand(mlir::OpOperand &operand);
  bool isInvariant(mlir::Value value);
  bool isVectorOp(mlir::Operation *op) const;
  bool isInOrder(mlir::AffineMap map) const;
  bool covers(const Loops &loops, mlir::AffineMap map) const;
  Access createTemporary(const Loops &loops, mlir::Type element);
  Access store(mlir::Value value);
  mlir::Value emit(mlir::Value value, Access destination);

  mlir::linalg::GenericOp generic;
  llvm::SmallVector<unsigned> order;
  const Context &context;
  mlir::OpBuilder builder;
  llvm::SmallVector<mlir::OpFoldResult> extents;
  llvm::DenseMap<mlir::Value, Access> stored;
  llvm::DenseMap<mlir::Value, Loops> loopsOf;
};

/// Legalizes and splits a generic, which is erased unless it has to stay whole. Gives what holds
/// its results afterwards.
mlir::FailureOr<llvm::SmallVector<mlir::Value>> legalizeGeneric(mlir::linalg::GenericOp generic,
                                                                const Context &context);

/// The same for a generic whose outputs all pass `hasPlainCombiners`. It is not erased.
mlir::FailureOr<llvm::SmallVector<mlir::Value>> splitReduction(mlir::linalg::GenericOp generic,
                                                               const Context &context);
bool hasPlainCombiners(mlir::linalg::GenericOp generic);

/// The scalar that fills a tensor, if one is known to.
mlir::Value uniformValueOf(mlir::Value tensor, mlir::OpBuilder &builder);

struct Number;

/// Legal generics that compute `destination` element by element from inputs of its shape.
mlir::FailureOr<mlir::Value> mapElements(mlir::ImplicitLocOpBuilder &builder,
                                         mlir::ValueRange inputs, mlir::Value destination,
                                         llvm::function_ref<Number(llvm::ArrayRef<Number>)> formula,
                                         const Context &context);

/// Surrounds a scan, sort, gather or reduction of HIVM with conversions, if the chip has it only
/// for wider elements.
mlir::LogicalResult widenLibraryOp(mlir::Operation *op, const Context &context);

/// DMA moves bytes, and a bool is a byte in GM but a bit in UB. This makes a load or store of bools
/// one of bytes, which the vector unit packs or unpacks.
mlir::LogicalResult widenBoolTransfer(mlir::Operation *op, const Context &context);

} // namespace foothill::legalize
