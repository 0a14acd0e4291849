foothill_mlir_library(FoothillEmit FOLDERS . LINK FoothillDialects FoothillProgram)
