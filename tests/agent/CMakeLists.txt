waveprof_test_program(scenarios scenarios.cpp)
target_link_libraries(scenarios PRIVATE rocprofiler-sdk-roctx)

waveprof_test_program(static-program static_program.c)
target_link_options(static-program PRIVATE -static)

waveprof_test_program(gpu-rows gpu_rows.cpp)
target_link_libraries(gpu-rows PRIVATE waveprof-agent)

# For the simulated programs of both GPU vendors.
add_library(simulated-torch SHARED simulated_torch.cpp)
target_include_directories(simulated-torch PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
set_target_properties(simulated-torch PROPERTIES OUTPUT_NAME torch_cpu
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test-programs/simulated-torch)
