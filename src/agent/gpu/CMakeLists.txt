# What the CUDA and ROCm collectors share.
add_library(waveprof_agent_gpu STATIC dispatch_filter.cpp)
target_link_libraries(waveprof_agent_gpu PUBLIC waveprof-agent)
target_compile_options(waveprof_agent_gpu PRIVATE -fvisibility=hidden -ffunction-sections)
