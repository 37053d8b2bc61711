// AddressSanitizer refuses to start behind a preloaded library. The launcher turns that check off
// in ASAN_OPTIONS. This keeps it off for a child whose parent has set that variable anew.
#pragma once

#include <alloca.h>

#include <cstddef>

namespace waveprof::agent {

// 0 if the environment is fine as it is.
size_t bytes_to_mend_sanitizer_options(char* const* environment);
char* const* mend_sanitizer_options(char* const* environment, void* room);

// It uses only the stack, as a child of vfork must.
auto with_sanitizer_options(char* const* environment, const auto& start_program) {
  constexpr size_t kMostStackBytes = 16 << 10;
  const size_t bytes = bytes_to_mend_sanitizer_options(environment);
  if (bytes == 0 || bytes > kMostStackBytes) return start_program(environment);
  return start_program(mend_sanitizer_options(environment, alloca(bytes)));
}

}  // namespace waveprof::agent
