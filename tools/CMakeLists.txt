# Relocating programs of this size would double their start-up time.
add_link_options(-no-pie)

foothill_sources(sources foothill-opt)
add_executable(foothill-opt ${sources})
foothill_use_mlir(foothill-opt)
target_link_libraries(foothill-opt PRIVATE FoothillCompiler MLIROptLib)

foothill_sources(sources foothill)
if(sources)
  add_executable(foothill ${sources})
  foothill_use_mlir(foothill)
  target_link_libraries(foothill PRIVATE FoothillCompiler FoothillReference FoothillRuntime
                                         CLI11::CLI11)
endif()
