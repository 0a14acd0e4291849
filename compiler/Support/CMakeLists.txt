foothill_mlir_library(FoothillSupport FOLDERS . LINK FoothillDialects)
