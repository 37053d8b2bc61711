waveprof_expose_folder(waveprof_launch PUBLIC agent)
if(TARGET waveprof_cupti)
  target_link_libraries(waveprof_launch PRIVATE waveprof_cupti)
endif()
