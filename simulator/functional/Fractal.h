// Between a matrix and the top left corner of a fractal form. models/Opcodes.def has the layout.
#pragma once

#include "simulator/functional/Views.h"

namespace foothill::functional {

void copyToFractal(const View &matrix, const View &fractal);
void copyFromFractal(const View &fractal, const View &matrix);

/// Zeroes what lies past `columns` in the last column of fractals, in the first `rows` rows.
void clearFractalMargin(const View &fractal, int64_t rows, int64_t columns);

/// Room for the corner, which the fractal form must have.
Temporary matrixFor(const View &fractal, int64_t rows, int64_t columns, DType type);

/// A dense copy of the corner.
Temporary unpackFractal(const View &fractal, int64_t rows, int64_t columns);
Temporary unpackFractal(const View &fractal, int64_t rows, int64_t columns, DType type);

} // namespace foothill::functional
