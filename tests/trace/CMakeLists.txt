waveprof_test_program(trace-unit-tests linker_test.cpp links_test.cpp)
target_link_libraries(trace-unit-tests PRIVATE waveprof_trace)
waveprof_use_packages(trace-unit-tests gtest_main)
# GoogleTest's macros take long to optimize.
target_compile_options(trace-unit-tests PRIVATE -O0 -g0)
