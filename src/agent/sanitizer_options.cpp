#include "agent/agent.h"

// AddressSanitizer refuses to start behind a preloaded library. The launcher turns that check off
// in ASAN_OPTIONS; this does so for a child whose parent has set that variable anew.
// NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
extern "C" WAVEPROF_EXPORT __attribute__((no_sanitize("address"))) const char*
__asan_default_options() {
  return "verify_asan_link_order=0";
}
