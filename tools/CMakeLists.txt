# Relocating programs of this size would double their start-up time.
add_link_options(-no-pie)

foothill_sources(sources foothill-opt)
add_executable(foothill-opt ${sources})
foothill_use_mlir(foothill-opt)
target_link_libraries(foothill-opt PRIVATE FoothillCompiler MLIROptLib)

foothill_sources(sources foothill)
add_executable(foothill ${sources})
foothill_use_mlir(foothill)
target_link_libraries(foothill PRIVATE FoothillCompiler FoothillReference FoothillRuntime CLI11::CLI11)
set_source_files_properties(foothill/Options.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON
                            COMPILE_DEFINITIONS FOOTHILL_VERSION="${PROJECT_VERSION}")
