cmake_minimum_required(VERSION 3.25)
project(Foothill VERSION 0.1.0 LANGUAGES C CXX)

option(FOOTHILL_TESTS "Build the tests and benchmarks" ON)

list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/cmake)
include(Toolchain)
include(Dependencies)
include(Libraries)

add_subdirectory(models)
add_subdirectory(simulator)
add_subdirectory(runtime)
add_subdirectory(compiler)
add_subdirectory(tools)
add_subdirectory(python)

if(FOOTHILL_TESTS)
  add_subdirectory(tests)
endif()
