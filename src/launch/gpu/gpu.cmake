# The launcher shares with the collectors the names of settings, the declarations of AMD's SDK, and
# the search for ROCm.
waveprof_expose_folder(waveprof_launch PUBLIC agent)
target_sources(waveprof_launch PRIVATE ${PROJECT_SOURCE_DIR}/src/agent/rocm/installations.cpp)
target_link_libraries(waveprof_launch PRIVATE ${CMAKE_DL_LIBS})
