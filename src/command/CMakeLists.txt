waveprof_folder_library(command waveprof_report)
# Nothing in this folder is hot, and -O1 builds in two thirds of the time.
target_compile_options(waveprof_command PRIVATE $<$<CONFIG:Release>:-O1>)
set_source_files_properties(version.cpp PROPERTIES
  COMPILE_DEFINITIONS WAVEPROF_VERSION="${PROJECT_VERSION}")
