waveprof_test_program(host_scenarios host_scenarios.c)
target_link_libraries(host_scenarios PRIVATE rocprof-sys-user)

add_library(simulated_nvml SHARED simulated_nvml.c)
add_library(simulated_nccl SHARED simulated_nccl.c)
set_target_properties(simulated_nvml simulated_nccl PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test-programs/simulated)
set_target_properties(simulated_nvml PROPERTIES OUTPUT_NAME nvidia-ml SUFFIX .so.1)
