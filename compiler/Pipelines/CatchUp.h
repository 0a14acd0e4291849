#pragma once

#include "mlir/Pass/PassManager.h"

namespace foothill {

/// The vendor runs its passes for mixed kernels on tensors, and Foothill later. With this, such a
/// pass that meets a kernel in the vendor's form has it brought to Foothill's first. If that fails,
/// the kernel stays as it was, and `report` is given the pass's name and the cause.
void catchUpBeforeMixPasses(mlir::PassManager &passes,
                            std::function<void(llvm::StringRef, llvm::StringRef)> report);

} // namespace foothill
