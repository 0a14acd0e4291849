foothill_pass_folders()
foothill_mlir_library(FoothillConversion FOLDERS . LINK FoothillSupport)
