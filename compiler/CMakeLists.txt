add_library(FoothillMlirHeaders STATIC ${PROJECT_SOURCE_DIR}/cmake/Empty.cpp)
foothill_use_mlir(FoothillMlirHeaders)
target_precompile_headers(FoothillMlirHeaders PRIVATE
  <llvm/ADT/DenseMap.h> <llvm/ADT/MapVector.h> <llvm/ADT/SetVector.h> <llvm/ADT/TypeSwitch.h>
  <llvm/Support/FormatVariadic.h>
  <mlir/Dialect/Affine/IR/AffineOps.h> <mlir/Dialect/Arith/IR/Arith.h>
  <mlir/Dialect/Arith/Utils/Utils.h> <mlir/Dialect/Bufferization/IR/Bufferization.h>
  <mlir/Dialect/Func/IR/FuncOps.h> <mlir/Dialect/Linalg/IR/Linalg.h> <mlir/Dialect/Math/IR/Math.h>
  <mlir/Dialect/MemRef/IR/MemRef.h> <mlir/Dialect/SCF/IR/SCF.h> <mlir/Dialect/Tensor/IR/Tensor.h>
  <mlir/IR/DialectImplementation.h> <mlir/IR/IRMapping.h> <mlir/IR/ImplicitLocOpBuilder.h>
  <mlir/IR/Matchers.h> <mlir/IR/PatternMatch.h> <mlir/Pass/Pass.h> <mlir/Pass/PassManager.h>
  <mlir/Transforms/DialectConversion.h> <mlir/Transforms/GreedyPatternRewriteDriver.h>)

# The parts of MLIR that the compiler uses. The linker takes only what is called.
add_library(FoothillMlir INTERFACE)
target_link_libraries(FoothillMlir INTERFACE
  MLIRAffineDialect MLIRAffineToStandard MLIRAffineTransforms MLIRAffineUtils MLIRArithDialect
  MLIRArithTransforms MLIRArithValueBoundsOpInterfaceImpl MLIRBufferizationDialect
  MLIRBufferizationTransforms MLIRControlFlowDialect MLIRControlFlowToSCF MLIRControlFlowTransforms
  MLIRDLTIDialect MLIRFuncDialect MLIRFuncInlinerExtension MLIRFuncTransforms MLIRGPUDialect
  MLIRIndexDialect MLIRLLVMDialect MLIRLinalgDialect MLIRLinalgTransforms MLIRMathDialect
  MLIRMathTransforms MLIRMemRefDialect MLIRMemRefTransforms MLIRParser MLIRPass MLIRSCFDialect
  MLIRSCFTransforms MLIRTensorDialect MLIRTensorInferTypeOpInterfaceImpl MLIRTensorTilingInterfaceImpl
  MLIRTensorTransforms MLIRTransforms MLIRUBDialect MLIRVectorDialect MLIRVectorToSCF
  MLIRVectorTransforms)

add_subdirectory(Dialect)
add_subdirectory(Support)
add_subdirectory(Conversion)
add_subdirectory(Transforms)
add_subdirectory(Emit)
add_subdirectory(Cost)
add_subdirectory(Reference)
add_subdirectory(Pipelines)
