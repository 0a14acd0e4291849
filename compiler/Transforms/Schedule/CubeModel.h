#pragma once

#include "compiler/Transforms/Schedule/CubeKernel.h"

namespace foothill::schedule {

/// Ranks cube tilings by formula.
class CubeModel {
public:
  using Ranking = llvm::SmallVector<std::pair<double, CubeTiling>>;
  static constexpr size_t shortlistLength = 3;

  CubeModel(const Product &product, const Target &target);

  /// The tilings that fit, with their cycles.
  Ranking tilings(bool maySplit) const;
  /// The runners-up, and the best few at half the depth, for which L1 has twice the slots.
  static Ranking longShots(llvm::ArrayRef<Ranking::value_type> ranked);

  int64_t tileCount(const CubeTiling &tiling) const;
  int64_t instructions(const CubeTiling &tiling) const;

private:
  int64_t depthFor(int64_t rows, int64_t columns) const;
  double cycles(const CubeTiling &tiling) const;

  const Target &target;
  DType type;
  int64_t m, n, k, batch;
  bool splittable, aTransposed, bTransposed, hf32;
};

} // namespace foothill::schedule
