# libpfm is loaded at run time, from the bundled copy where the machine has none.
find_library(WAVEPROF_PFM pfm REQUIRED)
file(REAL_PATH ${WAVEPROF_PFM} pfm_file)
install(FILES ${pfm_file} DESTINATION ${WAVEPROF_LIB}/bundled RENAME libpfm.so.4)
target_link_libraries(waveprof_launch PRIVATE ${CMAKE_DL_LIBS})
