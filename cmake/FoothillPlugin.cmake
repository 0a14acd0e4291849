# foothill_add_plugin(NAME SOURCES...) builds NAME.so for `foothill-opt --load-pass-plugin`. It
# links nothing: MLIR and the dialects come from the program that loads it.
function(foothill_add_plugin name)
  find_path(FOOTHILL_MLIR_INCLUDE_DIR mlir/Tools/Plugins/PassPlugin.h REQUIRED
            HINTS /usr/lib/llvm-19/include DOC "The headers of MLIR 19 and LLVM 19")
  add_library(${name} MODULE ${ARGN})
  set_target_properties(${name} PROPERTIES PREFIX "")
  target_compile_features(${name} PRIVATE cxx_std_20)
  # MLIR's assertions call functions that a release build of it does not have.
  target_compile_definitions(${name} PRIVATE NDEBUG)
  target_include_directories(${name} SYSTEM PRIVATE ${FOOTHILL_MLIR_INCLUDE_DIR}
                             ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/../../../include/foothill-ir)
endfunction()
