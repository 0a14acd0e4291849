// How the elements of a tile of integers depend on their position, and code for single elements.
#pragma once

#include "mlir/IR/ImplicitLocOpBuilder.h"

#include <map>

namespace foothill::triton {

/// A bit for each axis of a tile.
using Axes = unsigned;
constexpr Axes bitOf(unsigned axis) { return 1u << axis; }
using Position = llvm::SmallVector<mlir::Value, 4>;

/// Whether it is a scalar, or a tile that is plainly one value throughout.
bool isUniform(mlir::Value value);
mlir::Value scalarOf(mlir::ImplicitLocOpBuilder &b, mlir::Value uniform);
/// What an elementwise op with one result makes of these scalars.
mlir::Value applyToScalars(mlir::ImplicitLocOpBuilder &b, mlir::Operation *op,
                           mlir::ValueRange scalars);

/// With the irregular axes held fixed, the tile is affine in the others. On a piecewise axis that
/// holds within runs, which end where a quotient changes. Indices are taken not to overflow.
struct Dependence {
  Axes varying = 0, irregular = 0, piecewise = 0;
  /// By axis, where it is a known number.
  llvm::SmallVector<std::optional<int64_t>, 4> slopes;

  Axes affine() const { return varying & ~irregular; }
};

class Dependences {
public:
  Dependence of(mlir::Value tile);
  /// Of the first less the second.
  Dependence ofDifference(mlir::Value left, mlir::Value right);

private:
  Dependence analyse(mlir::Value tile);
  Dependence ofProduct(mlir::Value left, mlir::Value right);
  Dependence ofDivision(mlir::Operation *op);

  llvm::DenseMap<mlir::Value, Dependence> known;
};

/// Builds scalar code for tiles at given positions, so that the tiles need not exist. It reuses
/// what it has built, so its insertion point may only move on or further in.
class Evaluator {
public:
  Evaluator(mlir::ImplicitLocOpBuilder &b, Dependences &dependences)
      : b(b), dependences(dependences) {}

  mlir::Value element(mlir::Value tile, const Position &at);
  /// The element as an index.
  mlir::Value index(mlir::Value tile, const Position &at);
  /// The change for one step along an affine axis, as an index.
  mlir::Value slope(mlir::Value tile, const Position &at, unsigned axis);
  /// The least of `limit` and the length of the run that starts here on a piecewise axis.
  mlir::Value run(mlir::Value tile, const Position &at, unsigned axis, mlir::Value limit);

private:
  mlir::Value buildElement(mlir::Value tile, const Position &at);
  mlir::Value constant(int64_t value);

  mlir::ImplicitLocOpBuilder &b;
  Dependences &dependences;
  std::map<std::vector<void *>, mlir::Value> elements;
};

} // namespace foothill::triton
