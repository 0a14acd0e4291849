// Chooses the `ave` instructions for what a tile op computes on one element.
#pragma once

#include "compiler/Transforms/VF/TileOps.h"

namespace foothill::vfir {

class InstructionBuilder {
public:
  InstructionBuilder(const TileOp &op, int64_t lanes, Frame &frame, Code &code);

  /// The op's function of some operands, in the lanes of the mask.
  Register apply(llvm::ArrayRef<Operand> sources, Register mask);
  /// A quotient of f32, of which all but two multiplications depend on the divisor alone.
  Register multiplyByReciprocal(Register dividend, Register divisor, Register mask);
  /// For a reduction: the value that it starts from, and the fold of all lanes into the first.
  Register identity();
  Register foldLanes(Register value);

  Register allLanes() { return add(frame.uniformMask(loc, lanes)); }
  Register select(Register mask, Register chosen, Register other);
  /// Gives every lane the first bit of a predicate.
  Register spreadBit(Register bits);
  /// The offsets of elements that are `stride` apart.
  Register offsets(int64_t stride);

  Register add(Node node);
  mlir::VectorType vectorOf(mlir::Type element) const {
    return mlir::VectorType::get(lanes, element);
  }

  Code *code; ///< Where instructions go.

private:
  Register emit(llvm::StringRef mnemonic, llvm::ArrayRef<Operand> operands, mlir::Type element,
                llvm::ArrayRef<mlir::NamedAttribute> attributes = {});
  Register inRegister(const Operand &operand, mlir::Type element);
  Operand number(mlir::Type element, int64_t value);
  Register differsFromZero(Register value);
  Register onBits(llvm::StringRef mnemonic, llvm::SmallVector<Operand> operands, Register mask);
  Register applyToBits(llvm::ArrayRef<Operand> sources, Register mask);
  Register binary(llvm::ArrayRef<Operand> sources, Register mask);
  Register compare(llvm::ArrayRef<Operand> sources, Register mask);
  Register convert(Register source, Register mask);
  bool isUnsigned(mlir::Type element) const { return op.isUnsigned || element.isUnsignedInteger(); }

  const TileOp &op;
  int64_t lanes;
  Frame &frame;
  mlir::Location loc;
  mlir::Builder b;
  mlir::Type result;
};

} // namespace foothill::vfir
