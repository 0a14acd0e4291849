#pragma once

namespace foothill {

/// How tile ops become vector functions, on a chip with vector registers.
struct VfOptions {
  static constexpr unsigned mostUnroll = 64;

  bool fusion = true;
  unsigned unroll = 0; ///< Of innermost loops; 0 lets the cycles choose.
  /// The most that a choice made for speed may add to the error of a sum, relative to the sum of
  /// its terms' sizes.
  double errorBound = 1e-4;

  bool operator==(const VfOptions &) const = default;
};

} // namespace foothill
