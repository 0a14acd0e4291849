foothill_mlir_library(FoothillCompiler FOLDERS . LINK FoothillTransforms FoothillCost)
