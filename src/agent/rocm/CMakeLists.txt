# The tool library that rocprofiler-sdk loads. It needs no ROCm to build.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
waveprof_guest_library(waveprof-rocm SOURCES ${sources})
target_link_libraries(waveprof-rocm PRIVATE waveprof_agent_gpu waveprof-operators
  Threads::Threads ${CMAKE_DL_LIBS})
target_link_options(waveprof-rocm PRIVATE LINKER:--no-undefined)
