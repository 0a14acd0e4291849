// Between a vector function's code and its form in the IR: a function of `ave` ops, and its call.
#pragma once

#include "compiler/Transforms/VF/Dependences.h"

namespace foothill::vfir {

/// On a vector function that is still in the form of lowered tile ops, which the passes may rework:
/// it has one call, is not unrolled, and each store is masked by the end of its view alone.
inline constexpr llvm::StringLiteral openAttrName = "foothill.vf_open";

/// Adds the function before the kernel, and its call before `anchor`. Code that stores nothing
/// gives neither. Takes a name that is free, or that begins with it.
void outline(const Frame &frame, const Code &code, llvm::StringRef name, bool isOpen,
             mlir::Operation *anchor, mlir::SymbolTable &symbols,
             llvm::ArrayRef<ViewPair> inPlace = {});

/// The function alone, and the typical value of each index argument and dynamic extent.
mlir::OwningOpRef<mlir::func::FuncOp> buildDetached(const Frame &frame, const Code &code,
                                                    llvm::SmallVectorImpl<int64_t> &dynamicValues);

struct Outlined {
  Frame frame;
  Code code; ///< Without its barriers.
};

/// Reads an open function as its call sees it, or says at which op it is in another form.
mlir::FailureOr<Outlined> readOutlined(mlir::func::CallOp call, mlir::func::FuncOp function,
                                       BufferFlow &flow);

/// Erases the buffers and views that are no longer touched.
void dropUnusedBuffers(mlir::func::FuncOp kernel);

} // namespace foothill::vfir
