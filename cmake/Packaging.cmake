# Installation, the .deb and the relocatable tarball.

install(FILES LICENSE DESTINATION share/doc/waveprof)
install(DIRECTORY docs/ DESTINATION share/doc/waveprof)

# Everything but glibc is bundled, so one tree runs on any newer distribution.
install(TARGETS waveprof RUNTIME_DEPENDENCY_SET bundled RUNTIME DESTINATION bin)
install(RUNTIME_DEPENDENCY_SET bundled DESTINATION ${WAVEPROF_LIB}/bundled
        PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|m|dl|rt|pthread)\\.so" "^libwaveprof")
