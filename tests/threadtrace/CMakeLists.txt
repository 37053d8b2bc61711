# The decoder library again, under AddressSanitizer and UndefinedBehaviorSanitizer.
set(src ${PROJECT_SOURCE_DIR}/src)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${src}/threadtrace/*.cpp ${src}/binary/amdgpu/*.cpp)
list(FILTER sources EXCLUDE REGEX "/(other_library|totals|program_sources)\\.cpp$")
add_library(sanitized-trace-decoder SHARED ${sources} ${src}/binary/elf_file.cpp)
set_target_properties(sanitized-trace-decoder PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test-programs EXPORT_COMPILE_COMMANDS OFF)
set(sanitize -fsanitize=address,undefined -fno-sanitize-recover=all)
target_compile_options(sanitized-trace-decoder PRIVATE -O0 -g1 ${sanitize})
target_link_options(sanitized-trace-decoder PRIVATE ${sanitize})
target_link_libraries(sanitized-trace-decoder PRIVATE waveprof_threadtrace)

waveprof_test_program(trace_decoder_client trace_decoder_client.c)
target_include_directories(trace_decoder_client PRIVATE
  ${PROJECT_BINARY_DIR}/${WAVEPROF_COMPAT}/include)
target_link_libraries(trace_decoder_client PRIVATE rocprof-trace-decoder)
