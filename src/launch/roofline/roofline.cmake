# Embeds the benchmarks' source, which is compiled where they run.
set(benchmarks ${CMAKE_CURRENT_LIST_DIR}/benchmarks.cu)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${benchmarks})
file(READ ${benchmarks} benchmark_source)
file(CONFIGURE OUTPUT generated/roofline_benchmarks.inc
  CONTENT "R\"source(@benchmark_source@)source\"\n" @ONLY)
set_source_files_properties(${CMAKE_CURRENT_LIST_DIR}/ceilings.cpp PROPERTIES
  INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR}/generated)
