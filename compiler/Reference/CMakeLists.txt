foothill_mlir_library(FoothillReference FOLDERS . LINK FoothillConversion)
