add_compile_definitions(_GNU_SOURCE)
foreach(name stacks signals lifecycle waits openmp jit)
  waveprof_test_program(host-${name} ${name}.c)
  target_compile_options(host-${name} PRIVATE -fomit-frame-pointer -fno-optimize-sibling-calls)
endforeach()
target_compile_options(host-waits PRIVATE -g)
target_compile_options(host-openmp PRIVATE -g -fopenmp)
target_link_options(host-openmp PRIVATE -fopenmp)
# The sanitizers' builds use Clang, whose OpenMP library need not be installed.
if(WAVEPROF_SANITIZE)
  set_target_properties(host-openmp PROPERTIES EXCLUDE_FROM_ALL ON)
endif()
waveprof_test_program(host-without-perf without_perf.c)
waveprof_test_program(host-inlines inlines.cpp)

# Two libraries of the same size, which the loader puts at the same address in turn.
foreach(name first second)
  add_library(host-plugin-${name} MODULE plugin.c)
  target_compile_definitions(host-plugin-${name} PRIVATE NAME=in_${name}_plugin)
  target_compile_options(host-plugin-${name} PRIVATE -fno-optimize-sibling-calls)
  set_target_properties(host-plugin-${name} PROPERTIES
    PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test-programs)
endforeach()
