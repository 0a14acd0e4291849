// NumPy's .npy files.
#pragma once

#include "runtime/Tensor.h"

#include <iosfwd>
#include <string>

namespace foothill {

/// Reads a file of any version, byte order and axis order. The elements must be of this type, or
/// stand for it: an integer or a bool of the same width, or the untyped bytes that ml_dtypes saves
/// bf16 and fp8 as. Throws InputError, located in `file`.
Tensor readNpy(std::istream &in, DType type, const std::string &file);
Tensor readNpy(const std::string &path, DType type);

void writeNpy(std::ostream &out, const Tensor &tensor);

} // namespace foothill
