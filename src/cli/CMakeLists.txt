file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_executable(waveprof ${sources})
waveprof_expose_folder(waveprof PRIVATE cli)
# Front ends and flags register themselves, so nothing refers to their files.
target_link_libraries(waveprof PRIVATE "$<LINK_LIBRARY:WHOLE_ARCHIVE,waveprof_compat>"
                      ${CMAKE_DL_LIBS})
waveprof_precompile_headers(waveprof)
# Nothing in this folder is hot, and -O1 builds in two thirds of the time.
target_compile_options(waveprof PRIVATE $<$<CONFIG:Release>:-O1>)
set_target_properties(waveprof PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin
  BUILD_WITH_INSTALL_RPATH ON
  INSTALL_RPATH $ORIGIN/../${WAVEPROF_LIB}/bundled)
# RPATH, unlike RUNPATH, also finds the libraries that bundled libraries need.
target_link_options(waveprof PRIVATE LINKER:--disable-new-dtags LINKER:--as-needed)
waveprof_include_parts()

add_custom_command(TARGET waveprof POST_BUILD
                   COMMAND waveprof manual -d ${PROJECT_BINARY_DIR}/share)
install(DIRECTORY ${PROJECT_BINARY_DIR}/share/man ${PROJECT_BINARY_DIR}/share/bash-completion
        DESTINATION share)
