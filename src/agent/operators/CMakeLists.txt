# The core loads this when PyTorch is imported, and the GPU collectors link to it.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
waveprof_guest_library(waveprof-operators SOURCES ${sources})
target_link_libraries(waveprof-operators PUBLIC waveprof-agent PRIVATE waveprof_binary
  waveprof_agent_gpu ${CMAKE_DL_LIBS})
target_link_options(waveprof-operators PRIVATE LINKER:--no-undefined)
