/* Progress points for `waveprof causal`. There is nothing to link (before glibc 2.34, -ldl), and
 * outside an experiment each costs one test. Names are strings.
 *
 *   WAVEPROF_PROGRESS("frame");   one unit of work is done: measures throughput
 *   WAVEPROF_BEGIN("request");    a unit starts,
 *   WAVEPROF_END("request");      and ends, on any thread: measures latency
 */
#ifndef WAVEPROF_CAUSAL_H
#define WAVEPROF_CAUSAL_H

#include <dlfcn.h>

#define WAVEPROF_PROGRESS(name) WAVEPROF_CAUSAL_CALL_("waveprof_causal_progress", name)
#define WAVEPROF_BEGIN(name) WAVEPROF_CAUSAL_CALL_("waveprof_causal_begin", name)
#define WAVEPROF_END(name) WAVEPROF_CAUSAL_CALL_("waveprof_causal_end", name)

/* The cached address is that of the variable itself until it has been looked up. */
#define WAVEPROF_CAUSAL_CALL_(symbol, name)                                          \
  do {                                                                               \
    static void* waveprof_cached_ = &waveprof_cached_;                               \
    void* waveprof_hook_ = __atomic_load_n(&waveprof_cached_, __ATOMIC_RELAXED);     \
    if (waveprof_hook_ == &waveprof_cached_) {                                       \
      waveprof_hook_ = dlsym(0 /* RTLD_DEFAULT */, symbol);                          \
      __atomic_store_n(&waveprof_cached_, waveprof_hook_, __ATOMIC_RELAXED);         \
    }                                                                                \
    if (waveprof_hook_) (__extension__(void (*)(const char*)) waveprof_hook_)(name); \
  } while (0)

#endif
