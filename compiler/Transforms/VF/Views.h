// Memrefs in UB as sizes and strides, and whether two of them share elements.
#pragma once

#include "compiler/Transforms/Memory/Buffers.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace foothill::vfir {

/// `factor`, times `dynamic` if there is one, rounded down to a multiple.
struct Extent {
  int64_t factor = 0;
  mlir::Value dynamic;
  int64_t multiple = 1;

  static Extent of(mlir::OpFoldResult size);
  std::optional<int64_t> constant() const { return dynamic ? std::nullopt : std::optional(factor); }
  Extent times(int64_t count) const { return {factor * count, dynamic}; }
  Extent roundedDown(int64_t step) const;
  bool isMultipleOf(int64_t step) const { return factor % step == 0 || multiple % step == 0; }
  bool operator==(const Extent &) const = default;
};

/// What is known of the dynamic extents while compiling.
class Limits {
public:
  void add(Extent extent, int64_t size, bool isBound);
  std::optional<int64_t> bound(Extent extent) const;
  /// The size at which to price a loop: its bound, or a guess.
  int64_t typical(Extent extent) const;

private:
  struct Limit {
    int64_t size;
    bool isBound;
  };
  llvm::DenseMap<mlir::Value, Limit> limits;
};

struct View {
  struct Dim {
    Extent size;
    Extent stride; ///< In elements. A constant of ShapedType::kDynamic is unknown.
    std::optional<int64_t> bound;
    int64_t axis = 0; ///< The first axis of `memref` that it covers, and how many long ones.
    int64_t axisCount = 1;
  };

  mlir::Value memref; ///< Null for scratch, which is allocated when the function is written.
  mlir::Type element;
  llvm::SmallVector<Dim, 2> dims; ///< Without axes of extent 1.

  llvm::SmallVector<bool, 4> isUnit; ///< For each axis of `memref`.

  /// What the offset counts from: the nearest memref that is no view, or none that we can follow.
  /// Null for a fixed address in UB.
  mlir::Value origin;
  int64_t offset = 0;
  llvm::SmallVector<std::pair<mlir::Value, int64_t>, 1> offsetTerms;
  llvm::SmallVector<mlir::Value, 1> roots; ///< The buffers that it may lie in.
  unsigned scratch = 0;                    ///< From 1, for scratch.

  bool isAllocated = false; ///< Its origin is an allocation.
  bool isAligned = false;   ///< Each of its rows starts on a block of UB.
  bool isPrivate = false;   ///< Nothing outside the vector function touches its buffer.
  bool isFresh = false;     ///< Its buffer holds nothing from an earlier call.

  unsigned bits() const { return element.getIntOrFloatBitWidth(); }
};

inline bool isAllocation(mlir::Value value) {
  return llvm::isa_and_present<mlir::memref::AllocOp, mlir::memref::AllocaOp>(
      value.getDefiningOp());
}

inline bool isKnown(const View::Dim &dim) {
  return !mlir::ShapedType::isDynamic(dim.stride.factor);
}

enum class Overlap : uint8_t {
  None,
  Same,   ///< Equal indices, and only they, name one element.
  InStep, ///< Either of the above.
  Unknown
};

Overlap overlapOf(const View &a, const View &b);
bool mayShareBuffer(const View &a, const View &b);

class ViewReader {
public:
  explicit ViewReader(BufferFlow &flow) : flow(flow) {}

  /// For a strided memref of integers or floats.
  View read(mlir::Value memref);

  Limits limits;

private:
  /// These keep the axes of extent 1.
  View follow(mlir::Value memref);
  View opaque(mlir::Value memref);
  bool slice(View &view, mlir::memref::SubViewOp op);
  bool reinterpret(View &view, mlir::memref::ReinterpretCastOp op);

  BufferFlow &flow;
};

/// Says whether the view's buffer is private to these ops, which are in one block.
void findPrivacy(View &view, llvm::ArrayRef<mlir::Operation *> ops);

} // namespace foothill::vfir
