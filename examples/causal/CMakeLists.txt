add_executable(example-critical_path critical_path.cpp)
target_compile_options(example-critical_path PRIVATE -g)
target_include_directories(example-critical_path PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(example-critical_path PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
set_target_properties(example-critical_path PROPERTIES
  OUTPUT_NAME critical_path
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${WAVEPROF_LIB}/examples)
install(TARGETS example-critical_path RUNTIME DESTINATION ${WAVEPROF_LIB}/examples)
