# For Rust's symbols. It comes only as an archive, of which the demangler alone is linked.
find_library(WAVEPROF_IBERTY iberty REQUIRED)
target_link_libraries(waveprof_binary INTERFACE ${WAVEPROF_IBERTY})
