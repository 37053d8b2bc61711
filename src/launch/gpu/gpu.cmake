# The launcher shares the names of settings, and its declarations of AMD's SDK, with the collectors.
waveprof_expose_folder(waveprof_launch PUBLIC agent)
target_link_libraries(waveprof_launch PRIVATE ${CMAKE_DL_LIBS})
