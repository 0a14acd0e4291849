foothill_library(FoothillModels FOLDERS . LINK tomlplusplus::tomlplusplus
                                              nlohmann_json::nlohmann_json)
# One file uses Eigen, and nothing that links the library needs it.
set_source_files_properties(
  fit/LeastSquares.cpp PROPERTIES INCLUDE_DIRECTORIES
  $<TARGET_PROPERTY:Eigen3::Eigen,INTERFACE_INCLUDE_DIRECTORIES>)

# The target files are built in, as rows of {name, text}.
file(GLOB families CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} targets/*.toml)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${families})
set(rows "")
foreach(family ${families})
  file(READ ${family} text)
  string(APPEND rows "{\"models/${family}\", R\"toml(${text})toml\"},\n")
endforeach()
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/models/Families.inc CONTENT "@rows@" @ONLY)
