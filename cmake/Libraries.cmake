# The sources in and below some folders of the current directory.
function(foothill_sources result)
  list(TRANSFORM ARGN APPEND "/*.cpp" OUTPUT_VARIABLE patterns)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${patterns})
  list(TRANSFORM sources REPLACE "/\\./" "/")
  set(${result} ${sources} PARENT_SCOPE)
endfunction()

# foothill_library(NAME FOLDERS ... [LINK ...]): a library that knows nothing of MLIR.
function(foothill_library name)
  cmake_parse_arguments(ARG "" "" "FOLDERS;LINK" ${ARGN})
  foothill_sources(sources ${ARG_FOLDERS})
  if(NOT sources)
    set(sources ${PROJECT_SOURCE_DIR}/cmake/Empty.cpp)
  endif()
  add_library(${name} STATIC ${sources})
  target_include_directories(${name} PUBLIC ${PROJECT_SOURCE_DIR})
  target_include_directories(${name} SYSTEM PUBLIC ${PROJECT_BINARY_DIR}/generated)
  target_link_libraries(${name} PUBLIC ${ARG_LINK})
endfunction()

# Gives a target MLIR's headers, precompiled. Nearly all of the compiler's time is spent inside
# MLIR's own libraries, so its sources are built for a short build.
function(foothill_use_mlir name)
  target_include_directories(${name} SYSTEM PUBLIC ${MLIR_INCLUDE_DIRS} ${LLVM_INCLUDE_DIRS})
  target_compile_options(${name} PRIVATE -O1)
  if(NOT name STREQUAL FoothillMlirHeaders)
    target_precompile_headers(${name} REUSE_FROM FoothillMlirHeaders)
    add_dependencies(${name} FoothillGenerated)
  endif()
endfunction()

# foothill_mlir_library(NAME FOLDERS ... [LINK ...]): a library of the compiler.
function(foothill_mlir_library name)
  foothill_library(${name} ${ARGN})
  foothill_use_mlir(${name})
endfunction()

# foothill_tablegen(FILE.td OUTPUT.inc ARGUMENTS...). The output is included by the path of the
# current folder, as in "compiler/Dialect/HIVM/Ops.h.inc".
add_custom_target(FoothillGenerated)
function(foothill_tablegen source output)
  file(RELATIVE_PATH folder ${PROJECT_SOURCE_DIR} ${CMAKE_CURRENT_SOURCE_DIR})
  set(path ${PROJECT_BINARY_DIR}/generated/${folder}/${output})
  cmake_path(GET path PARENT_PATH parent)
  file(MAKE_DIRECTORY ${parent})
  list(TRANSFORM MLIR_INCLUDE_DIRS PREPEND -I OUTPUT_VARIABLE includes)
  add_custom_command(
    OUTPUT ${path}
    COMMAND ${FOOTHILL_TBLGEN} ${ARGN} -I. ${includes} ${folder}/${source} --write-if-changed
            -o ${path} -d ${path}.d
    # CMake would look for relative paths in the build folder.
    COMMAND sed -Ei "s, (\\./)?compiler/, ${PROJECT_SOURCE_DIR}/compiler/,g" ${path}.d
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
    DEPENDS ${source}
    DEPFILE ${path}.d
    COMMENT "Generating ${folder}/${output}"
    VERBATIM)
  string(MAKE_C_IDENTIFIER "${folder}/${output}" target)
  add_custom_target(${target} DEPENDS ${path})
  add_dependencies(FoothillGenerated ${target})
endfunction()

# Runs TableGen on the Passes.td of each subfolder. Folder Sync gives `registerSyncPasses`.
function(foothill_pass_folders)
  file(GLOB tables CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */Passes.td)
  foreach(table ${tables})
    cmake_path(GET table PARENT_PATH folder)
    foothill_tablegen(${table} ${folder}/Passes.h.inc -gen-pass-decls -name ${folder})
  endforeach()
endfunction()

# foothill_export_only(NAME PATTERNS...) hides all other symbols of a shared library, so that it can
# share a process with any other. One that holds the simulator must export `sc_main` for SystemC.
function(foothill_export_only name)
  set(script ${CMAKE_CURRENT_BINARY_DIR}/${name}.exports)
  file(CONFIGURE OUTPUT ${script} CONTENT "{ global: ${ARGN}; local: *; };\n")
  target_link_options(${name} PRIVATE -Wl,--version-script=${script})
  set_property(TARGET ${name} APPEND PROPERTY LINK_DEPENDS ${script})
endfunction()
