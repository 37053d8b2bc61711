# The same program as compilers make it at three settings.
set(cases hard_cases.c exceptions.cpp odd_code.S)
waveprof_test_program(probes-optimised ${cases})
waveprof_test_program(probes-fixed ${cases})
target_compile_options(probes-fixed PRIVATE -O0 -fno-pic)
target_link_options(probes-fixed PRIVATE -no-pie)
waveprof_test_program(probes-small ${cases})
target_compile_options(probes-small PRIVATE -Os -fcf-protection)
set_source_files_properties(hard_cases.c PROPERTIES COMPILE_OPTIONS -fexceptions)

waveprof_test_program(probes-server server.c)
waveprof_test_program(probes-call-cost call_cost.c)

foreach(name plugin linked dies_at_ptrace)
  add_library(probes-${name} SHARED ${name}.c)
  target_compile_options(probes-${name} PRIVATE -g)
  set_target_properties(probes-${name} PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test-programs)
endforeach()
waveprof_test_program(probes-host host.c)
target_link_libraries(probes-host PRIVATE probes-linked)
# Unlike RPATH, RUNPATH gives way to LD_LIBRARY_PATH, where tests put rewritten libraries.
target_link_options(probes-host PRIVATE LINKER:--enable-new-dtags)
