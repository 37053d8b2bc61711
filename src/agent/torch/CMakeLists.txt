add_library(waveprof_agent_torch STATIC operators.cpp)
target_link_libraries(waveprof_agent_torch PUBLIC waveprof-agent)
target_compile_options(waveprof_agent_torch PRIVATE -fvisibility=hidden -ffunction-sections)
