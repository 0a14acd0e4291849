# Each dialect's folder runs TableGen for itself.
file(GLOB dialects CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(dialect ${dialects})
  cmake_path(GET dialect PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()

foothill_mlir_library(FoothillDialects FOLDERS . LINK FoothillMlir FoothillModels)
