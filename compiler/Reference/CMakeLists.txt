# The execution engine refers to this even when it is told not to use it.
if(TARGET LLVMPerfJITEvents)
  set(listener LLVMPerfJITEvents)
endif()

foothill_mlir_library(FoothillReference FOLDERS . LINK FoothillTransforms
  MLIRArithToLLVM MLIRBuiltinToLLVMIRTranslation MLIRControlFlowToLLVM MLIRExecutionEngine
  MLIRFuncToLLVM MLIRIndexToLLVM MLIRLLVMToLLVMIRTranslation MLIRMathToLLVM MLIRMemRefToLLVM
  MLIRReconcileUnrealizedCasts MLIRSCFToControlFlow MLIRUBToLLVM MLIRVectorToLLVM
  ${listener})
