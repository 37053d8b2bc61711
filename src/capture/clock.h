// The two clocks of a recording. Ticks are the cheapest counter that all CPUs agree on; readers
// turn them into nanoseconds by the pairs that every chunk carries.
#pragma once

#include <dlfcn.h>
#include <fcntl.h>
#include <unistd.h>

#include <atomic>
#include <cstring>
#include <ctime>

#include "capture/raw_layout.h"

namespace waveprof::capture {

using ClockFunction = int (*)(clockid_t, timespec*);

// libc's own, since a preloaded library such as libfaketime may have replaced it.
inline ClockFunction find_true_clock() {
  void* libc = dlopen("libc.so.6", RTLD_LAZY | RTLD_NOLOAD);
  void* function = libc != nullptr ? dlsym(libc, "clock_gettime") : nullptr;
  return function != nullptr ? reinterpret_cast<ClockFunction>(function) : clock_gettime;
}

inline constinit std::atomic<ClockFunction> true_clock = nullptr;

// Before any signal handler of ours can read a clock.
[[gnu::constructor(101)]] inline void prepare_clock() {
  if (true_clock == nullptr) true_clock = find_true_clock();
}

inline uint64_t read_clock(clockid_t clock) {
  prepare_clock();
  timespec now{};
  true_clock.load(std::memory_order_relaxed)(clock, &now);
  return now.tv_sec * uint64_t{1'000'000'000} + now.tv_nsec;
}

inline model::Time nanoseconds() {
  return read_clock(CLOCK_BOOTTIME);
}

inline uint64_t read_ticks(bool use_counter) {
#ifdef __x86_64__
  if (use_counter) [[likely]]
    return __builtin_ia32_rdtsc();
#endif
  return nanoseconds();
}

// Takes the tightest of a few tries, since an interrupt between the reads would skew the pair.
inline ClockPair read_clock_pair(bool use_counter) {
  ClockPair best{};
  uint64_t best_gap = ~uint64_t{0};
  for (int attempt = 0; attempt < 3; ++attempt) {
    const uint64_t before = read_ticks(use_counter);
    const model::Time time = nanoseconds();
    const uint64_t gap = read_ticks(use_counter) - before;
    if (gap >= best_gap) continue;
    best_gap = gap;
    best = {use_counter ? before + gap / 2 : time, time};
  }
  return best;
}

// CLOCK_REALTIME less nanoseconds(). The tightest of a few tries, for the same reason.
inline int64_t read_realtime_offset() {
  uint64_t best = 0;
  uint64_t best_gap = ~uint64_t{0};
  for (int attempt = 0; attempt < 3; ++attempt) {
    const model::Time before = nanoseconds();
    const uint64_t realtime = read_clock(CLOCK_REALTIME);
    const uint64_t gap = nanoseconds() - before;
    if (gap >= best_gap) continue;
    best_gap = gap;
    best = realtime - (before + gap / 2);
  }
  return static_cast<int64_t>(best);
}

// The kernel offers the time-stamp counter as a clock only while it is steady and in step.
inline bool counter_is_reliable() {
  char sources[128] = {};
  const int file = open("/sys/devices/system/clocksource/clocksource0/available_clocksource",
                        O_RDONLY | O_CLOEXEC);
  if (file < 0) return false;
  const bool listed =
      read(file, sources, sizeof sources - 1) > 0 && std::strstr(sources, "tsc ") != nullptr;
  close(file);
  return listed;
}

}  // namespace waveprof::capture
