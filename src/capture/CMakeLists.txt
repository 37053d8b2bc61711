waveprof_folder_library(capture waveprof_model)
target_link_libraries(waveprof_capture PUBLIC ${CMAKE_DL_LIBS})
waveprof_include_parts()
# Its loops over byte planes are vectorized only at -O3.
set_source_files_properties(packed/columns.cpp PROPERTIES
  COMPILE_OPTIONS $<$<CONFIG:Release>:-O3> SKIP_PRECOMPILE_HEADERS ON)
