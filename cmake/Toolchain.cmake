set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")

# A fused multiply-add would round differently from the chip, and from one host to the next.
add_compile_options(-Wall -Wextra -Wno-unused-parameter -Wno-missing-field-initializers
                    -Wno-sign-compare -ffp-contract=off -ffunction-sections -fdata-sections)
# GCC 12's std::stable_sort calls a function that it deprecates.
add_compile_options(-Wno-deprecated-declarations)
# One set of objects and precompiled headers serves programs and shared libraries.
add_compile_options(-fPIC -fno-semantic-interposition)
add_link_options(-Wl,--gc-sections -Wl,--as-needed)

if(CMAKE_CXX_COMPILER_ID MATCHES Clang)
  add_compile_options("SHELL:-Xclang -fno-pch-timestamp")
  add_link_options(-fuse-ld=lld)
endif()

find_program(FOOTHILL_CCACHE ccache)
if(FOOTHILL_CCACHE)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${PROJECT_SOURCE_DIR}/cmake/ccache-launcher ${PROJECT_SOURCE_DIR})
endif()
