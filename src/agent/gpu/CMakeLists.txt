# What the collectors of CUDA, ROCm and operators share.
add_library(waveprof_agent_gpu STATIC
  dispatch_filter.cpp driver_blocks.cpp native_callers.cpp preludes.cpp redirection.cpp waits.cpp)
target_link_libraries(waveprof_agent_gpu PUBLIC waveprof-agent ${CMAKE_DL_LIBS}
  PRIVATE waveprof_binary)
target_compile_options(waveprof_agent_gpu PRIVATE -fvisibility=hidden -ffunction-sections)
