foothill_mlir_library(FoothillEmit FOLDERS . LINK FoothillSupport FoothillProgram)
