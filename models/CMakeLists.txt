foothill_library(FoothillModels FOLDERS . LINK tomlplusplus::tomlplusplus)
