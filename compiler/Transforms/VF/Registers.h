// How many registers code needs, and how to make it need fewer. Emission then allocates them, and
// spills what still does not fit.
#pragma once

#include "compiler/Cost/VectorFunctionCost.h"
#include "compiler/Transforms/VF/Code.h"

namespace foothill::vfir {

/// The most that are live at once.
struct Pressure {
  unsigned vectors = 0;
  unsigned predicates = 0;

  bool fits() const {
    return vectors <= vectorRegisterCount && predicates <= predicateRegisterCount;
  }
};

Pressure pressureOf(const Frame &frame, const Code &code);

/// Between barriers and loops, always takes the instruction that leaves the fewest values live.
void orderFrugally(Code &code);

/// Makes constants, masks and unchanging loads again where they are used, until the code fits.
void rematerialize(Frame &frame, Code &code);

} // namespace foothill::vfir
