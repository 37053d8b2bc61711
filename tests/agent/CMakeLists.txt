waveprof_test_program(scenarios scenarios.cpp)
target_link_libraries(scenarios PRIVATE rocprofiler-sdk-roctx)

waveprof_test_program(static-program static_program.c)
target_link_options(static-program PRIVATE -static)

waveprof_test_program(gpu-rows gpu_rows.cpp)
target_link_libraries(gpu-rows PRIVATE waveprof-agent)
