#pragma once

#include "mlir/IR/Dialect.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/Interfaces/DataLayoutInterfaces.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

namespace mlir::hacc {
struct TargetCache;
} // namespace mlir::hacc

#include "compiler/Dialect/HACC/Dialect.h.inc"
#include "compiler/Dialect/HACC/Enums.h.inc"
#define GET_ATTRDEF_CLASSES
#include "compiler/Dialect/HACC/Attrs.h.inc"

namespace mlir::hacc {

inline constexpr StringLiteral entryAttrName = "hacc.entry";
inline constexpr StringLiteral blockDimAttrName = "hacc.block_dim";

/// Whether the function is marked as a kernel's entry, in hacc's way or the Triton adapter's.
bool isEntry(Operation *function);
void setEntry(Operation *function);

/// A function that says nothing is neither.
bool isHost(Operation *function);
bool isDevice(Operation *function);
void setKind(Operation *function, HACCFuncType kind);

/// Which callback a host function is.
std::optional<HostFuncType> hostFuncType(Operation *function);

std::optional<KernelArgType> argumentRole(FunctionOpInterface function, unsigned index);
void setArgumentRole(FunctionOpInterface function, unsigned index, KernelArgType role);
/// The first argument in this role, or null.
BlockArgument findArgument(FunctionOpInterface function, KernelArgType role);

/// The number of blocks that the kernel is to be launched on.
std::optional<int64_t> blockDim(Operation *function);
void setBlockDim(Operation *function, int64_t blocks);

} // namespace mlir::hacc
