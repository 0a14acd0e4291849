cmake_minimum_required(VERSION 3.25)

# pip names no compiler. Prefer the one that `./dev` installs, whose results ccache may hold.
if(SKBUILD AND NOT DEFINED ENV{CXX})
  find_program(clang clang-19)
  find_program(clangxx clang++-19)
  if(clang AND clangxx)
    set(CMAKE_C_COMPILER ${clang} CACHE FILEPATH "")
    set(CMAKE_CXX_COMPILER ${clangxx} CACHE FILEPATH "")
  endif()
endif()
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
add_subdirectory(api)
add_subdirectory(python)
include(Install)

if(FOOTHILL_TESTS)
  add_subdirectory(tests)
endif()
