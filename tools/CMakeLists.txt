# Relocating programs of this size would double their start-up time.
add_link_options(-no-pie)

foothill_sources(sources foothill foothill-opt compat)
add_executable(foothill ${sources})
foothill_use_mlir(foothill)
target_link_libraries(foothill PRIVATE FoothillCompiler FoothillReference FoothillRuntime CLI11::CLI11
                                       MLIROptLib)
set_source_files_properties(foothill/Options.cpp foothill-opt/CommandLine.cpp PROPERTIES
                            SKIP_PRECOMPILE_HEADERS ON
                            COMPILE_DEFINITIONS FOOTHILL_VERSION="${PROJECT_VERSION}")

# A plug-in finds MLIR and the dialects in the program that loads it.
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/foothill-opt/plugin.exports)
# The list would hide a sanitizer's `malloc` from the shared libraries.
if(NOT CMAKE_BUILD_TYPE STREQUAL Sanitized)
  target_link_options(foothill PRIVATE -Wl,--export-dynamic -Wl,--version-script=${exports})
  set_property(TARGET foothill APPEND PROPERTY LINK_DEPENDS ${exports})
endif()

# The other tools are `foothill` under another name. A wheel cannot hold a link, so each is a
# launcher. The vendor's names have a folder of their own, so that they shadow nothing by accident.
foreach(name foothill-opt bishengir-opt bishengir-compile)
  add_executable(${name} Launcher.c)
  target_compile_definitions(${name} PRIVATE TOOL_NAME="${name}")
  add_dependencies(${name} foothill)
endforeach()
set_target_properties(bishengir-opt bishengir-compile PROPERTIES
                      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/compat)
