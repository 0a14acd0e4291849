# The ops of NAME.td, as NAME.h.inc and NAME.cpp.inc.
function(foothill_ops name)
  foothill_tablegen(${name}.td ${name}.h.inc -gen-op-decls)
  foothill_tablegen(${name}.td ${name}.cpp.inc -gen-op-defs)
endfunction()

# The class of the dialect that FILE declares, as Dialect.h.inc and Dialect.cpp.inc.
function(foothill_dialect_class file dialect)
  foothill_tablegen(${file} Dialect.h.inc -gen-dialect-decls -dialect=${dialect})
  foothill_tablegen(${file} Dialect.cpp.inc -gen-dialect-defs -dialect=${dialect})
endfunction()

# The enumerations and attributes of FILE, as Enums.*.inc and Attrs.*.inc.
function(foothill_attributes file dialect)
  foothill_tablegen(${file} Enums.h.inc -gen-enum-decls)
  foothill_tablegen(${file} Enums.cpp.inc -gen-enum-defs)
  foothill_tablegen(${file} Attrs.h.inc -gen-attrdef-decls -attrdefs-dialect=${dialect})
  foothill_tablegen(${file} Attrs.cpp.inc -gen-attrdef-defs -attrdefs-dialect=${dialect})
endfunction()

# Each dialect's folder runs TableGen for itself.
file(GLOB dialects CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(dialect ${dialects})
  cmake_path(GET dialect PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()

foothill_mlir_library(FoothillDialects FOLDERS . LINK FoothillMlir FoothillModels)
