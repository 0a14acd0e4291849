# What `cmake --install` and a wheel hold. In a wheel, the prefix is the package's folder.
include(CMakePackageConfigHelpers)

install(TARGETS foothill foothill-opt EXPORT FoothillTargets DESTINATION bin)
install(TARGETS bishengir-compile bishengir-opt DESTINATION compat)
install(TARGETS FoothillC EXPORT FoothillTargets DESTINATION lib)
install(DIRECTORY api/c/include/ DESTINATION include)

# The vendor's names stay in a folder of their own, which ASCEND_HOME_PATH can name.
install(TARGETS FoothillAcl EXPORT FoothillTargets DESTINATION ascend/lib64)
install(FILES ${PROJECT_BINARY_DIR}/ascend/lib64/libruntime.so DESTINATION ascend/lib64)
install(DIRECTORY api/acl/include DESTINATION ascend)

# What a plug-in for foothill-opt is built with.
install(DIRECTORY compiler/Dialect ${PROJECT_BINARY_DIR}/generated/compiler/Dialect
        DESTINATION include/foothill-ir/compiler FILES_MATCHING PATTERN *.h PATTERN *.h.inc)
file(GLOB model_headers models/*.h models/*.def)
install(FILES ${model_headers} DESTINATION include/foothill-ir/models)
install(FILES cmake/FoothillPlugin.cmake DESTINATION lib/cmake/Foothill)

install(EXPORT FoothillTargets NAMESPACE Foothill:: DESTINATION lib/cmake/Foothill)
configure_package_config_file(cmake/FoothillConfig.cmake.in FoothillConfig.cmake
                              INSTALL_DESTINATION lib/cmake/Foothill)
write_basic_package_version_file(FoothillConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/FoothillConfig.cmake
              ${PROJECT_BINARY_DIR}/FoothillConfigVersion.cmake DESTINATION lib/cmake/Foothill)

if(SKBUILD)
  install(TARGETS foothill-python DESTINATION .)
endif()
