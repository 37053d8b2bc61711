waveprof_folder_library(formats waveprof_threadtrace)
waveprof_include_parts()

# Nothing refers to a format's registration, so the linker would leave it in the archive.
target_link_libraries(waveprof_formats INTERFACE
  "$<FILTER:$<TARGET_OBJECTS:waveprof_formats>,INCLUDE,/format\\.cpp\\.o$>")
