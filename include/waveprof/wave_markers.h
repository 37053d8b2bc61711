// Marks scopes and points in AMD GPU kernels, for `waveprof decode` to find in a thread trace.
//
//   __global__ void kernel(...) {
//     WAVEPROF_WAVE_SCOPE("kernel");
//     WAVEPROF_WAVE_ENTER("load");
//     ...
//     WAVEPROF_WAVE_NEXT("multiply");  // ends "load"
//     ...
//     WAVEPROF_WAVE_EXIT();
//     WAVEPROF_WAVE_DATA("tiles", count);
//   }
//
// Compile with -DSQTT_ENABLED=1; otherwise, and in host code, the markers are nothing. No compiler
// plugin is needed: a name's number is a hash of it, and the name goes into .sqtt_funcmap. Names
// are string literals of letters, digits, spaces and any of _-+./:()[]<>.
//
// A marker belongs to the wave and not to a lane, so a divergent branch runs those of both sides.
#pragma once

#if defined(SQTT_ENABLED) && SQTT_ENABLED && defined(__AMDGCN__)

#if defined(__HIP__)
#define WAVEPROF_WAVE_INLINE __attribute__((host, device, always_inline)) inline
#else
#define WAVEPROF_WAVE_INLINE __attribute__((always_inline)) inline
#endif

namespace waveprof::wave_markers {

constexpr unsigned kExit = 1;
constexpr unsigned kEnter = 2;

// FNV-1a, kept above the small numbers that AMD's compiler pass gives out.
WAVEPROF_WAVE_INLINE constexpr unsigned id_of(const char* text) {
  unsigned hash = 2166136261U;
  for (; *text != '\0'; ++text) hash = (hash ^ static_cast<unsigned char>(*text)) * 16777619U;
  return hash >> 3 | 1U << 29;
}

// The barriers keep the scheduler from moving work across the marker.
WAVEPROF_WAVE_INLINE void write(unsigned value) {
  __builtin_amdgcn_sched_barrier(0);
  __builtin_amdgcn_s_ttracedata(__builtin_amdgcn_readfirstlane(static_cast<int>(value)));
  __builtin_amdgcn_sched_barrier(0);
}

// Only the scalar unit can write m0, yet before version 21 Clang has v_readfirstlane write it. The
// empty assembly keeps the value in another register first.
WAVEPROF_WAVE_INLINE void write_data(unsigned value) {
#if __clang_major__ < 21
  int word = __builtin_amdgcn_readfirstlane(static_cast<int>(value));
  asm volatile("" : "+s"(word));
  __builtin_amdgcn_s_ttracedata(word);
  __builtin_amdgcn_sched_barrier(0);
#else
  write(value);
#endif
}

struct ExitAtEnd {
  WAVEPROF_WAVE_INLINE ~ExitAtEnd() { write(kExit); }
};

}  // namespace waveprof::wave_markers

// `more` is a further line for the funcmap.
#define WAVEPROF_WAVE_MARK(kind, name, more, flags)                                   \
  do {                                                                                \
    constexpr unsigned waveprof_id = ::waveprof::wave_markers::id_of(kind name more); \
    asm volatile(                                                                     \
        ".pushsection .sqtt_funcmap, \"\", @progbits\n"                               \
        ".ascii \"" kind ":%c0:" name "\\n" more                                      \
        "\"\n"                                                                        \
        ".popsection" ::"n"(waveprof_id));                                            \
    ::waveprof::wave_markers::write(waveprof_id << 2 | (flags));                      \
  } while (false)

#define WAVEPROF_WAVE_ENTER(name) \
  WAVEPROF_WAVE_MARK("U", name, "", ::waveprof::wave_markers::kEnter)
#define WAVEPROF_WAVE_EXIT() ::waveprof::wave_markers::write(::waveprof::wave_markers::kExit)
#define WAVEPROF_WAVE_NEXT(name)    \
  WAVEPROF_WAVE_MARK("U", name, "", \
                     ::waveprof::wave_markers::kExit | ::waveprof::wave_markers::kEnter)
#define WAVEPROF_WAVE_POINT(name) WAVEPROF_WAVE_MARK("P", name, "", 0)

// A point with 32 bits of data, from the first active lane.
#define WAVEPROF_WAVE_DATA(name, value)                                 \
  do {                                                                  \
    const unsigned waveprof_value = (value);                            \
    WAVEPROF_WAVE_MARK("P", name, "R:%c0:extra_payload_count=1\\n", 0); \
    ::waveprof::wave_markers::write_data(waveprof_value);               \
  } while (false)

#define WAVEPROF_WAVE_PASTE(a, b) a##b
#define WAVEPROF_WAVE_NAME(line) WAVEPROF_WAVE_PASTE(waveprof_scope_, line)
// Lasts to the end of the enclosing block.
#define WAVEPROF_WAVE_SCOPE(name) \
  WAVEPROF_WAVE_ENTER(name);      \
  const ::waveprof::wave_markers::ExitAtEnd WAVEPROF_WAVE_NAME(__LINE__) {}

#else

#define WAVEPROF_WAVE_ENTER(name) static_cast<void>(0)
#define WAVEPROF_WAVE_EXIT() static_cast<void>(0)
#define WAVEPROF_WAVE_NEXT(name) static_cast<void>(0)
#define WAVEPROF_WAVE_POINT(name) static_cast<void>(0)
#define WAVEPROF_WAVE_DATA(name, value) static_cast<void>(sizeof(value))
#define WAVEPROF_WAVE_SCOPE(name) static_cast<void>(0)

#endif
