#pragma once

#include "models/Target.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace foothill {

/// What a vector function may keep in registers before it spills.
inline constexpr unsigned vectorRegisterCount = 32;
inline constexpr unsigned predicateRegisterCount = 7;

struct VectorFunctionCost {
  /// For how long it holds the vector pipe. Its start overlaps the launch before, and is left out.
  uint64_t cycles = 0;
  /// The most that are live at once, before any is spilled.
  unsigned vectors = 0;
  unsigned predicates = 0;
  unsigned spills = 0;
};

/// What the simulator charges for one call of a function of `ave` ops, which need be in no module.
/// `dynamicValues` has, in the order of the arguments, a value for each `index` and for each
/// dynamic extent. Other scalars are 0, and dynamic strides are dense. If the function cannot run,
/// this fails and says why in `refusal`, and not in a diagnostic. Safe on any thread.
mlir::FailureOr<VectorFunctionCost> priceVectorFunction(mlir::func::FuncOp function,
                                                        const Target &target,
                                                        llvm::ArrayRef<int64_t> dynamicValues = {},
                                                        std::string *refusal = nullptr);

} // namespace foothill
