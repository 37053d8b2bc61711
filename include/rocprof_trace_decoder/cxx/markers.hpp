// Marks scopes and points in HIP kernels, for `waveprof decode` to find in a thread trace.
//
//   sqtt_marker_enter("load");
//   ...
//   sqtt_marker_exit("load");
//   sqtt_marker_point("done");
//   sqtt_marker_data("tiles", count);  // a point with 32 bits from the first active lane
//
// Compile with -DSQTT_ENABLED=1; otherwise, and in host code, the markers are nothing. Names need
// the marker pass, which gives them numbers: without -fpass-plugin=libsqttinstrumentpass.so the
// program does not link. A number from 1 to 2^30 - 1 can stand in place of a name, and needs no
// plugin.
//
// An exit ends the innermost scope, whatever it names. A marker belongs to the wave and not to a
// lane, so a divergent branch runs those of both sides.
#pragma once

#include <stdint.h>

#if defined(__HIP__)
#define SQTT_MARKER_FUNCTION __attribute__((host, device))
#else
#define SQTT_MARKER_FUNCTION
#endif
#define SQTT_MARKER_INLINE SQTT_MARKER_FUNCTION __attribute__((always_inline, nodebug)) inline

#if defined(SQTT_ENABLED) && SQTT_ENABLED && defined(__AMDGCN__)

// The pass replaces the calls of these symbols.
SQTT_MARKER_FUNCTION void sqtt_marker_enter(const char* name) __asm__("__sqtt_named_marker_enter");
SQTT_MARKER_FUNCTION void sqtt_marker_exit(const char* name) __asm__("__sqtt_named_marker_exit");
SQTT_MARKER_FUNCTION void sqtt_marker_point(const char* name) __asm__("__sqtt_named_marker_point");
SQTT_MARKER_FUNCTION void sqtt_marker_data(const char* name,
                                           uint32_t data) __asm__("__sqtt_named_marker_data");

// The section, even with no name in it, tells the decoder that this code's values are markers.
#define SQTT_MARKER_WRITE(word)                                                           \
  __asm__ volatile(".pushsection .sqtt_funcmap, \"\", @progbits\n.byte 10\n.popsection"); \
  __builtin_amdgcn_sched_barrier(0);                                                      \
  __builtin_amdgcn_s_ttracedata(word);                                                    \
  __builtin_amdgcn_sched_barrier(0)

// The shifts come last, so that the scalar unit writes m0, as only it can.
SQTT_MARKER_INLINE void sqtt_marker_enter(uint32_t id) {
  SQTT_MARKER_WRITE(__builtin_amdgcn_readfirstlane(id) << 2 | 2);
}
SQTT_MARKER_INLINE void sqtt_marker_exit(uint32_t) {
  SQTT_MARKER_WRITE(1);
}
SQTT_MARKER_INLINE void sqtt_marker_point(uint32_t id) {
  SQTT_MARKER_WRITE(__builtin_amdgcn_readfirstlane(id) << 2);
}

#undef SQTT_MARKER_WRITE

#else

SQTT_MARKER_INLINE void sqtt_marker_enter(const char*) {}
SQTT_MARKER_INLINE void sqtt_marker_exit(const char*) {}
SQTT_MARKER_INLINE void sqtt_marker_point(const char*) {}
SQTT_MARKER_INLINE void sqtt_marker_data(const char*, uint32_t) {}
SQTT_MARKER_INLINE void sqtt_marker_enter(uint32_t) {}
SQTT_MARKER_INLINE void sqtt_marker_exit(uint32_t) {}
SQTT_MARKER_INLINE void sqtt_marker_point(uint32_t) {}

#endif

#undef SQTT_MARKER_INLINE
#undef SQTT_MARKER_FUNCTION
