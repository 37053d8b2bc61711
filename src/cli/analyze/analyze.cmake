waveprof_compat_names(rocprof-compute)
set_source_files_properties(${CMAKE_CURRENT_LIST_DIR}/flags.cpp PROPERTIES
  COMPILE_DEFINITIONS WAVEPROF_VERSION="${PROJECT_VERSION}")
