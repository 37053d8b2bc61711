waveprof_compat_names(rocprofv3)
set_source_files_properties(record.cpp PROPERTIES
  COMPILE_DEFINITIONS WAVEPROF_VERSION="${PROJECT_VERSION}")
