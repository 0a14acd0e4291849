find_package(GTest REQUIRED)
find_package(benchmark REQUIRED)

add_library(FoothillTestHeaders STATIC ${PROJECT_SOURCE_DIR}/cmake/Empty.cpp)
target_link_libraries(FoothillTestHeaders PUBLIC GTest::gmock_main)
target_precompile_headers(FoothillTestHeaders PRIVATE <gmock/gmock.h> <gtest/gtest.h>)
target_compile_options(FoothillTestHeaders PRIVATE -O0)

# Helpers for building Programs by hand.
foothill_library(FoothillTestSupport FOLDERS support LINK FoothillProgram)

# foothill_unit_tests(NAME FOLDERS ... LINK ...) builds build/tests/NAME-tests.
function(foothill_unit_tests name)
  cmake_parse_arguments(ARG "" "" "FOLDERS;LINK" ${ARGN})
  foothill_sources(sources ${ARG_FOLDERS})
  if(NOT sources)
    return()
  endif()
  add_executable(${name}-tests ${sources})
  # SystemC has a `main` too, so GoogleTest comes first.
  target_link_libraries(${name}-tests PRIVATE GTest::gmock_main ${ARG_LINK} FoothillTestSupport
                                              FoothillTestHeaders)
  target_precompile_headers(${name}-tests REUSE_FROM FoothillTestHeaders)
  target_compile_options(${name}-tests PRIVATE -O0)
  set_target_properties(${name}-tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
endfunction()

foothill_unit_tests(models FOLDERS models LINK FoothillModels)
foothill_unit_tests(functional FOLDERS simulator/program simulator/functional LINK FoothillFunctional)
set_source_files_properties(simulator/program/ProgramTest.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON
                            COMPILE_DEFINITIONS FOOTHILL_TESTS_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}")
foothill_unit_tests(timing FOLDERS simulator/timing simulator/profile LINK FoothillTiming FoothillProfile)
foothill_unit_tests(simulator FOLDERS simulator/execute simulator/checker simulator/report
                    LINK FoothillSimulator)
foothill_unit_tests(runtime FOLDERS runtime LINK FoothillRuntime)
foothill_unit_tests(api FOLDERS api LINK FoothillAcl FoothillC)
add_dependencies(api-tests foothill)
foothill_unit_tests(compiler FOLDERS compiler LINK FoothillTransforms FoothillCompiler FoothillReference)

foothill_sources(sources benchmarks)
add_executable(benchmarks ${sources})
target_link_libraries(benchmarks PRIVATE FoothillRuntime FoothillTestSupport benchmark::benchmark)
set_target_properties(benchmarks PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

foothill_sources(sources fuzz/sync)
add_executable(sync-fuzz ${sources})
foothill_use_mlir(sync-fuzz)
target_link_libraries(sync-fuzz PRIVATE FoothillCompiler FoothillRuntime)
set_target_properties(sync-fuzz PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

# libFuzzer targets. Only the preset `asan` gives them coverage to follow.
if(CMAKE_CXX_COMPILER_ID MATCHES Clang)
  add_executable(files-fuzz fuzz/readers/Files.cpp ${PROJECT_SOURCE_DIR}/tools/foothill/TuningFile.cpp)
  target_link_libraries(files-fuzz PRIVATE FoothillRuntime)
  add_executable(mlir-fuzz fuzz/readers/Mlir.cpp)
  foothill_use_mlir(mlir-fuzz)
  target_link_libraries(mlir-fuzz PRIVATE FoothillCompiler)
  foreach(fuzzer files-fuzz mlir-fuzz)
    target_compile_options(${fuzzer} PRIVATE -fsanitize-coverage=inline-8bit-counters,pc-table)
    target_link_options(${fuzzer} PRIVATE -fsanitize=fuzzer)
    set_target_properties(${fuzzer} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  endforeach()
endif()
