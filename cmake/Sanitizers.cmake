# Build trees for scripts/sanitize and scripts/fuzz. They need Clang.

set(WAVEPROF_SANITIZE "" CACHE STRING "address (with UBSan and the fuzzers), thread, or nothing")
if(NOT WAVEPROF_SANITIZE)
  return()
endif()

set(CMAKE_CXX_FLAGS_RELEASE "-O1 -gline-tables-only")
set(CMAKE_C_FLAGS_RELEASE "-O1 -gline-tables-only")

if(WAVEPROF_SANITIZE STREQUAL "address")
  add_compile_options(-fsanitize=address,undefined,fuzzer-no-link -D_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=address,undefined)
  # The checks of every pointer take a third of the build. They stay in the folders that cast bytes
  # to structs; above those, ASan sees what a bad pointer does.
  set(upper_targets "^waveprof(_formats|_analysis|_launch|_report|_command|_compat)?$")
  set(is_upper $<BOOL:$<FILTER:$<TARGET_PROPERTY:NAME>,INCLUDE,${upper_targets}>>)
  set(pointer_checks "alignment,function,null,object-size,pointer-overflow,vptr")
  add_compile_options($<${is_upper}:-fno-sanitize=${pointer_checks}>)
elseif(WAVEPROF_SANITIZE STREQUAL "thread")
  add_compile_options(-fsanitize=thread)
  add_link_options(-fsanitize=thread)
else()
  message(FATAL_ERROR "WAVEPROF_SANITIZE is address or thread, not ${WAVEPROF_SANITIZE}")
endif()

# The runtime is shared, because the agent is loaded into programs that do not have one.
execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-resource-dir
                OUTPUT_VARIABLE resources OUTPUT_STRIP_TRAILING_WHITESPACE)
add_link_options(-shared-libsan -fuse-ld=lld LINKER:-rpath,${resources}/lib/linux)
add_compile_options(-Wno-unknown-warning-option)
