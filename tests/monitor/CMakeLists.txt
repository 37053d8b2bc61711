waveprof_test_program(paced-loop paced_loop.c)
target_link_libraries(paced-loop PRIVATE rocprofiler-sdk-roctx)
