waveprof_guest_library(waveprof-causal SOURCES delays.cpp progress.cpp samples.cpp waits.cpp)
target_link_libraries(waveprof-causal PRIVATE waveprof-agent ${CMAKE_DL_LIBS})
waveprof_ship_files(include/waveprof ${PROJECT_SOURCE_DIR}/include/waveprof/causal.h)
