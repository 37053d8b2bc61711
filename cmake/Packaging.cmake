# Installation, the .deb and the relocatable tarball. python/build_backend/ makes the wheel.

# As in the repository, so that the manual's links and the tutorial's paths hold.
install(FILES CHANGELOG.md CONTRIBUTING.md LICENSE NOTICE README.md DESTINATION share/doc/waveprof)
install(DIRECTORY docs DESTINATION share/doc/waveprof)
install(FILES examples/pytorch/train.py DESTINATION share/doc/waveprof/examples/pytorch)
include(Licences)

# A skill for coding agents is the manual's page, under a header that says when to use it.
set(skill_page ${PROJECT_SOURCE_DIR}/docs/agents.md)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${skill_page})
file(READ ${skill_page} SKILL_PAGE)
set(skill_folder share/waveprof/skills/waveprof)
configure_file(cmake/SKILL.md.in ${skill_folder}/SKILL.md @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/${skill_folder}/SKILL.md DESTINATION ${skill_folder})

add_executable(waveprof_forward python/build_backend/forward.c)
set_target_properties(waveprof_forward PROPERTIES
  OUTPUT_NAME forward
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/wheel)

# Everything but glibc is bundled, so one tree runs on any newer distribution.
install(TARGETS waveprof RUNTIME_DEPENDENCY_SET bundled RUNTIME DESTINATION bin)
install(RUNTIME_DEPENDENCY_SET bundled DESTINATION ${WAVEPROF_LIB}/bundled
        PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|m|dl|rt|pthread)\\.so" "^libwaveprof")

include(CMakePackageConfigHelpers)
set(config_folder lib/cmake/waveprof)
set(config ${PROJECT_BINARY_DIR}/${config_folder}/waveprofConfig)
configure_package_config_file(cmake/waveprofConfig.cmake.in ${config}.cmake
                              INSTALL_DESTINATION ${config_folder})
write_basic_package_version_file(${config}Version.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${config}.cmake ${config}Version.cmake DESTINATION ${config_folder})

# The compiler's glibc, which in a release build is older than the machine's.
file(WRITE ${PROJECT_BINARY_DIR}/libc_version.c "#include <features.h>\n__GLIBC__ __GLIBC_MINOR__")
execute_process(COMMAND ${CMAKE_C_COMPILER} -E -P ${PROJECT_BINARY_DIR}/libc_version.c
                OUTPUT_VARIABLE libc COMMAND_ERROR_IS_FATAL ANY)
string(REGEX REPLACE "^\n*([0-9]+) ([0-9]+)\n*$" "\\1.\\2" libc_version "${libc}")

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_CONTACT "The waveprof authors")
set(CPACK_PACKAGE_FILE_NAME waveprof-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libc6 (>= ${libc_version})")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS libllvm22)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
include(CPack)
