if(TARGET waveprof_cupti)
  add_library(idle-cupti-client MODULE idle_client.cpp)
  set_target_properties(idle-cupti-client PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test-programs)
  target_link_libraries(idle-cupti-client PRIVATE waveprof_cupti)
endif()
