foothill_mlir_library(FoothillCost FOLDERS . LINK FoothillEmit FoothillSimulator)
