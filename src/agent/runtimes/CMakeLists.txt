# One small library for each runtime, so that a program gets only the wrappers that were asked for.
foreach(name kokkos locks mpi nccl openmp pthread readings)
  file(GLOB sources CONFIGURE_DEPENDS ${name}*.cpp)
  waveprof_guest_library(waveprof-${name} SOURCES ${sources})
  target_link_libraries(waveprof-${name} PRIVATE waveprof-agent ${CMAKE_DL_LIBS})
endforeach()

# Programs link to this one, so it must load without the agent.
waveprof_guest_library(rocprof-sys-user DESTINATION ${WAVEPROF_COMPAT}/lib SOURCES user_api.cpp)
set_target_properties(rocprof-sys-user PROPERTIES SOVERSION 1)
target_include_directories(rocprof-sys-user
  PUBLIC ${PROJECT_SOURCE_DIR}/include
  PRIVATE $<TARGET_PROPERTY:waveprof-agent,INTERFACE_INCLUDE_DIRECTORIES>)
file(GLOB headers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/include/rocprofiler-systems/*.h)
waveprof_ship_files(${WAVEPROF_COMPAT}/include/rocprofiler-systems ${headers})
