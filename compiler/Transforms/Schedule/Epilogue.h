// How much of the kernel that reads a product can run in the product's own launch.
#pragma once

#include "compiler/Transforms/Schedule/CubeKernel.h"

namespace foothill::schedule {

/// Moves a bias, a ReLU and a narrowing at the start of `reader` into the product, and then the
/// rest as its epilogue, or as its destination if that is a mere store. Returns false, with nothing
/// changed, if the reader does not work on the product element by element.
bool absorbReader(IndexMath &b, Product &product, const TiledKernel &reader, bool batched);

} // namespace foothill::schedule
