# The build folder has the layout of an installation, so that each part finds the others.
add_library(FoothillC SHARED c/Foothill.cpp c/RunCompiler.cpp)
target_include_directories(FoothillC PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/c/include>
                                            $<INSTALL_INTERFACE:include>)
target_link_libraries(FoothillC PRIVATE FoothillRuntime ${CMAKE_DL_LIBS})
target_compile_definitions(FoothillC PRIVATE FOOTHILL_VERSION="${PROJECT_VERSION}")
foothill_export_only(FoothillC "foothill_*" sc_main)
set_target_properties(FoothillC PROPERTIES OUTPUT_NAME foothill EXPORT_NAME C
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
# A wheel cannot hold the link that a version needs.
if(NOT SKBUILD)
  set_target_properties(FoothillC PROPERTIES SOVERSION 1)
endif()

foothill_sources(sources acl)
add_library(FoothillAcl SHARED ${sources})
target_include_directories(FoothillAcl PRIVATE ${PROJECT_SOURCE_DIR}
                           PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/acl/include>
                                  $<INSTALL_INTERFACE:ascend/include>)
target_link_libraries(FoothillAcl PRIVATE FoothillC Threads::Threads)
foothill_export_only(FoothillAcl "acl*" "rt*")
set_target_properties(FoothillAcl PROPERTIES OUTPUT_NAME ascendcl EXPORT_NAME ACL
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/ascend/lib64
                      INSTALL_RPATH $ORIGIN/../../lib)
# Host programs link both of the vendor's libraries. One of ours does the work of the two.
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/ascend/lib64/libruntime.so CONTENT "INPUT(-lascendcl)\n")
