#pragma once

#include "simulator/functional/Simd.h"

#include <gtest/gtest.h>

namespace foothill {

/// Runs `body` with each instruction set that the host has, the best last.
template <typename Body>
void forEachSimd(Body body) {
  using functional::Simd;
  for (Simd simd : {Simd::Baseline, Simd::Avx2, Simd::Avx512}) {
    if (simd > functional::hostSimd())
      return;
    SCOPED_TRACE("instruction set " + std::to_string(static_cast<int>(simd)));
    functional::chosenSimd = simd;
    body();
  }
}

} // namespace foothill
