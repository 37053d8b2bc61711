set(examples ${WAVEPROF_LIB}/examples)
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
foreach(source ${sources})
  get_filename_component(name ${source} NAME_WE)
  add_executable(example-${name} ${source})
  target_compile_options(example-${name} PRIVATE -g)
  target_link_libraries(example-${name} PRIVATE rocprofiler-sdk-roctx Threads::Threads)
  set_target_properties(example-${name} PROPERTIES
    OUTPUT_NAME ${name}
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${examples}
    BUILD_WITH_INSTALL_RPATH ON
    INSTALL_RPATH "$ORIGIN/../compat/lib;$ORIGIN/../bundled")
  # As a plain file, so that an install with --strip keeps the symbols that the demo shows.
  install(PROGRAMS $<TARGET_FILE:example-${name}> DESTINATION ${examples})
endforeach()

configure_file(waveprof-demo ${PROJECT_BINARY_DIR}/bin/waveprof-demo COPYONLY)
install(PROGRAMS waveprof-demo DESTINATION bin)
