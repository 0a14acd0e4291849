find_package(Threads REQUIRED)
find_package(Eigen3 3.4 REQUIRED NO_MODULE)
find_package(hwy REQUIRED)
find_package(tomlplusplus REQUIRED)
find_package(nlohmann_json 3 REQUIRED)
find_package(CLI11 REQUIRED)
find_package(ZLIB REQUIRED)
find_program(FOOTHILL_FLATC flatc REQUIRED)

add_library(HighwayHeaders INTERFACE)
target_include_directories(HighwayHeaders SYSTEM INTERFACE
                           $<TARGET_PROPERTY:hwy::hwy,INTERFACE_INCLUDE_DIRECTORIES>)

find_library(FOOTHILL_SYSTEMC_LIBRARY systemc REQUIRED)
add_library(SystemC INTERFACE)
target_link_libraries(SystemC INTERFACE ${FOOTHILL_SYSTEMC_LIBRARY})
# The library is built as C++17, and its headers name a symbol after the standard.
target_compile_definitions(SystemC INTERFACE SC_CPLUSPLUS=201703L)

find_package(MLIR REQUIRED CONFIG HINTS /usr/lib/llvm-19/lib/cmake/mlir)
if(NOT LLVM_VERSION_MAJOR EQUAL 19)
  message(FATAL_ERROR "Foothill needs MLIR 19, and found ${LLVM_PACKAGE_VERSION}")
endif()
find_program(FOOTHILL_TBLGEN mlir-tblgen HINTS ${LLVM_TOOLS_BINARY_DIR} REQUIRED)

# MLIR's archives ask for the shared libLLVM, which costs more to load than a small kernel takes to
# compile. Point them at LLVM's archives.
if(TARGET LLVM AND TARGET LLVMOrcJIT)
  llvm_map_components_to_libnames(llvm_archives native nativecodegen orcjit passes irreader
                                  frontendopenmp)
  get_target_property(support_archive LLVMSupport LOCATION)
  get_target_property(configuration LLVM IMPORTED_CONFIGURATIONS)
  set_target_properties(LLVM PROPERTIES IMPORTED_LOCATION_${configuration} ${support_archive}
                                        INTERFACE_LINK_LIBRARIES "${llvm_archives}")
endif()
