foothill_library(FoothillProgram FOLDERS program LINK FoothillModels)
set(generated ${PROJECT_BINARY_DIR}/generated/simulator/program)
add_custom_command(
  OUTPUT ${generated}/Program_generated.h
  COMMAND ${FOOTHILL_FLATC} --cpp -o ${generated} ${CMAKE_CURRENT_SOURCE_DIR}/program/Program.fbs
  DEPENDS program/Program.fbs)
add_custom_target(FoothillProgramSchema DEPENDS ${generated}/Program_generated.h)
add_dependencies(FoothillProgram FoothillProgramSchema)
add_dependencies(FoothillGenerated FoothillProgramSchema)

foothill_library(FoothillReport FOLDERS report LINK FoothillProgram nlohmann_json::nlohmann_json)

foothill_library(FoothillFunctional FOLDERS functional LINK FoothillProgram HighwayHeaders)
# Memory is bytes of any type, integers wrap, and a loop that cannot be vectorised is no fault.
target_compile_options(FoothillFunctional PRIVATE -fno-strict-aliasing -fwrapv -fno-math-errno
                                                  -Wno-pass-failed)

foothill_library(FoothillChecker FOLDERS checker LINK FoothillFunctional FoothillReport)

foothill_library(FoothillTiming FOLDERS timing LINK FoothillReport SystemC)

add_subdirectory(profile)

foothill_library(FoothillSimulator FOLDERS execute vf
                 LINK FoothillFunctional FoothillChecker FoothillTiming FoothillProfile
                      Threads::Threads)
foothill_sources(registerFiles vf)
set_source_files_properties(${registerFiles} PROPERTIES COMPILE_OPTIONS
                                                        "-fno-strict-aliasing;-fwrapv")
