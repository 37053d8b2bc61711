waveprof_guest_library(rocprofiler-sdk-roctx DESTINATION ${WAVEPROF_COMPAT}/lib SOURCES roctx.cpp)
set_target_properties(rocprofiler-sdk-roctx PROPERTIES SOVERSION 1)
target_include_directories(rocprofiler-sdk-roctx
  PUBLIC ${PROJECT_SOURCE_DIR}/include
  PRIVATE $<TARGET_PROPERTY:waveprof-agent,INTERFACE_INCLUDE_DIRECTORIES>)
waveprof_ship_files(${WAVEPROF_COMPAT}/include/rocprofiler-sdk-roctx
  ${PROJECT_SOURCE_DIR}/include/rocprofiler-sdk-roctx/roctx.h)
