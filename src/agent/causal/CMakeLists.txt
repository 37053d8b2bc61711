waveprof_guest_library(waveprof-causal SOURCES
  delays.cpp progress.cpp sample_signal.cpp sample_sources.cpp samples.cpp thread_sampler.cpp waits.cpp)
target_link_libraries(waveprof-causal PRIVATE waveprof-agent waveprof_binary rt)
waveprof_ship_files(include/waveprof ${PROJECT_SOURCE_DIR}/include/waveprof/causal.h)
