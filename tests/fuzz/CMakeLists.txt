# The program behind scripts/fuzz: waveprof's commands, called by libFuzzer.
if(NOT WAVEPROF_SANITIZE STREQUAL "address")
  # These two call into src/. Every build compiles them, so that a change there cannot break them
  # unseen.
  add_library(waveprof-fuzz-callers OBJECT main.cpp parsers.cpp)
  target_link_libraries(waveprof-fuzz-callers PRIVATE waveprof_compat)
  target_compile_options(waveprof-fuzz-callers PRIVATE -O0)
  return()
endif()

target_sources(waveprof PRIVATE runtime_last.cpp)

waveprof_test_program(waveprof-fuzz main.cpp case.cpp mutations.cpp parsers.cpp
  "$<FILTER:$<TARGET_OBJECTS:waveprof>,EXCLUDE,/main\\.cpp\\.o$>")
set_target_properties(waveprof-fuzz PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
target_link_libraries(waveprof-fuzz PRIVATE "$<LINK_LIBRARY:WHOLE_ARCHIVE,waveprof_compat>")
target_link_options(waveprof-fuzz PRIVATE -fsanitize=fuzzer)
# What the harness itself does must not count as coverage.
target_compile_options(waveprof-fuzz PRIVATE -fno-sanitize=all)
