waveprof_use_packages(waveprof_formats libisal liblzma libzstd)

# The parsers are public, so that the folders above need not look for them again.
foreach(module simdjson yaml-cpp pugixml sqlite3)
  pkg_check_modules(pkg_${module} REQUIRED QUIET IMPORTED_TARGET GLOBAL ${module})
  target_link_libraries(waveprof_formats PUBLIC PkgConfig::pkg_${module})
endforeach()
