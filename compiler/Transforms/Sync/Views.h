#pragma once

#include "compiler/Transforms/Memory/Buffers.h"
#include "compiler/Transforms/Sync/Integers.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace foothill::sync {

/// The memrefs of a function as footprints, entered into a Geometry on demand.
class Views {
public:
  Views(mlir::func::FuncOp function, Geometry &geometry, Integers &integers)
      : flow(function), geometry(geometry), integers(integers) {}

  /// One footprint for each place where `memref` may be when `user` runs. With `whole`, they cover
  /// the buffer behind the view.
  llvm::SmallVector<int, 2> footprintsOf(mlir::Value memref, mlir::Operation *user, bool whole);

private:
  /// One place where a memref may be.
  struct View {
    Footprint buffer;  ///< All of what it is a view of.
    bool exact = true; ///< If not, only `buffer` is known.
    Linear address;    ///< In bytes, of the element at offset 0.
    Linear offset;
    llvm::SmallVector<int64_t> strides; ///< As in a type, some may be dynamic.
    llvm::SmallVector<int64_t> extents; ///< Upper bounds.
    /// Where it is within a memref in GM that never changes, and which of those axes are its own.
    std::optional<Chart> box;
    llvm::SmallVector<unsigned> ownAxes;
    bool injective = true;
    std::optional<Chart> promise; ///< From `foothill.disjoint_tiles`.
  };
  using Places = llvm::SmallVector<View, 1>;

  Places placesOf(mlir::Value memref);
  Places placesOfRoot(mlir::Value root);
  Places placesOfMerge(mlir::Value merge);
  View derive(const View &source, mlir::Operation *op);
  void slice(View &view, const View &source, mlir::memref::SubViewOp op);
  void takeLayout(View &view, mlir::Value memref);
  void startBox(View &view, mlir::Value memref);
  int64_t extentOf(mlir::OpFoldResult size);
  int memoryOf(mlir::Value root);

  BufferFlow flow;
  Geometry &geometry;
  Integers &integers;
  llvm::DenseMap<mlir::Value, Places> places;
  llvm::DenseMap<mlir::Value, int> memories;
  std::map<Footprint, int> indices;
  int frames = 0; ///< Frame 0 is the bytes of a memory.
};

} // namespace foothill::sync
