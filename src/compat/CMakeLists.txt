waveprof_folder_library(compat waveprof_command)
# Nothing in this folder is hot, and -O1 builds in two thirds of the time.
target_compile_options(waveprof_compat PRIVATE $<$<CONFIG:Release>:-O1>)
waveprof_include_parts()
