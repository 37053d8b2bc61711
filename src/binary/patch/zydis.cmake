# Linked into programs only: the agent applies finished plans and decodes nothing.
find_library(WAVEPROF_ZYDIS Zydis REQUIRED)
target_link_libraries(waveprof_binary INTERFACE
  "$<$<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>:${WAVEPROF_ZYDIS}>")
