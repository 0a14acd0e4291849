// Element by element. Inputs are broadcast to the output's shape, and are read as if before any of
// the output is written.
#pragma once

#include "simulator/functional/Numbers.h"
#include "simulator/functional/Views.h"

namespace foothill::functional {

/// Keeps the bits.
void copyElements(const View &from, const View &to);
void convertElements(const View &from, const View &to, Conversion how = {});
/// Keeps the values: a copy if the types are the same, else a conversion to nearest.
void assignElements(const View &from, const View &to);
void fillElements(uint64_t bits, const View &to);

/// A dense copy of a view's values.
Temporary materialize(const View &view, DType type);

/// Any function but Copy, Convert and Select. A function of one input ignores `b`.
void applyFunction(Function function, const View &a, const View &b, const View &result);
void selectElements(const View &condition, const View &ifTrue, const View &ifFalse,
                    const View &result);

/// Whether a function is given the bits of this type, and not its values.
bool worksOnBits(Function function, DType type);

} // namespace foothill::functional
