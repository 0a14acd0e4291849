foothill_pass_folders()
foothill_mlir_library(FoothillTransforms FOLDERS . LINK FoothillConversion FoothillCost)
