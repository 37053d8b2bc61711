# Programs get elfutils statically, so that they need only glibc. Its archives are not
# position-independent, so a shared library that uses ElfFile or DebugInfo needs libdw.so.1.
set(static_elfutils)
foreach(name dw elf z zstd)
  find_library(WAVEPROF_ARCHIVE_${name} lib${name}.a REQUIRED)
  list(APPEND static_elfutils ${WAVEPROF_ARCHIVE_${name}})
endforeach()
set(in_program $<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>)
target_link_libraries(waveprof_binary INTERFACE
  "$<${in_program}:${static_elfutils}>" "$<$<NOT:${in_program}>:dw;elf;z>" ${CMAKE_DL_LIBS})
