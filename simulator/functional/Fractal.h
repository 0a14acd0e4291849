// Between a matrix and the top left corner of a fractal form. models/Opcodes.def has the layout.
#pragma once

#include "simulator/functional/Views.h"

namespace foothill::functional {

void copyToFractal(const View &matrix, const View &fractal);
void copyFromFractal(const View &fractal, const View &matrix);

/// Zeroes what lies past `columns` in the last column of fractals, in the first `rows` rows.
void clearFractalMargin(const View &fractal, int64_t rows, int64_t columns);

/// Throws OutsideOperand unless the fractal form has such a corner.
void requireCorner(const View &fractal, int64_t rows, int64_t columns);

/// A dense copy of the corner.
Temporary unpackFractal(const View &fractal, int64_t rows, int64_t columns);

} // namespace foothill::functional
