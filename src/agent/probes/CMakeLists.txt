waveprof_guest_library(waveprof-probes SOURCES
  call_tree.cpp call_tree_flush.cpp calls.cpp hook_settings.cpp hooks.S images.cpp modules.cpp
  own_work.cpp throttle.cpp)
target_link_libraries(waveprof-probes PRIVATE waveprof-agent ${CMAKE_DL_LIBS})
target_compile_options(waveprof-probes PRIVATE -fno-exceptions)
# Probes run between a call and its callee, where vector registers hold arguments and results.
set_source_files_properties(calls.cpp call_tree.cpp own_work.cpp PROPERTIES
  COMPILE_OPTIONS "-mno-sse;-mno-mmx;-fno-stack-protector;-fno-builtin")

target_sources(waveprof-agent PRIVATE adopt.cpp)
