waveprof_test_program(range-cost range_cost.cpp)
target_link_libraries(range-cost PRIVATE rocprofiler-sdk-roctx)

waveprof_test_program(simulate-capture simulate_capture.cpp)
target_link_libraries(simulate-capture PRIVATE waveprof_capture)

waveprof_test_program(busy-range busy_range.cpp)
target_link_libraries(busy-range PRIVATE rocprofiler-sdk-roctx)
