// What the sampled test programs share. Work is measured in CPU time, so load does not change it.
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#ifdef __clang__
#define SEPARATE __attribute__((noinline))
#else
#define SEPARATE __attribute__((noipa))
#endif
#define INLINED static inline __attribute__((always_inline))

#define CHECK(condition)                                                      \
  do {                                                                        \
    if (!(condition)) {                                                       \
      fprintf(stderr, "%s:%d: failed: %s\n", __FILE__, __LINE__, #condition); \
      abort();                                                                \
    }                                                                         \
  } while (0)

INLINED double cpu_ms(void) {
  struct timespec now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

// A macro, so that the work belongs to the function and the line that ask for it. It reads the
// clock seldom: on a busy machine each read is a chance to be preempted between two ticks.
// NOLINTBEGIN(bugprone-float-loop-counter): it is the time that remains, not a count
#define SPIN(milliseconds)                                                                       \
  for (double left = (milliseconds), until = cpu_ms() + left; left > 0; left = until - cpu_ms()) \
    for (long turn = (long)(left * 400000) + 50000; turn > 0; --turn) __asm__ volatile("")
// NOLINTEND(bugprone-float-loop-counter)

struct Scenario {
  const char* name;
  void (*run)(void);
};

// Runs the scenario that the first argument names.
#define SCENARIOS(...)                                                   \
  char** arguments;                                                      \
  int main(int count, char** words) {                                    \
    const struct Scenario all[] = {__VA_ARGS__};                         \
    arguments = words;                                                   \
    for (size_t i = 0; count > 1 && i < sizeof all / sizeof *all; ++i) { \
      if (strcmp(all[i].name, words[1]) != 0) continue;                  \
      all[i].run();                                                      \
      return 0;                                                          \
    }                                                                    \
    return 2;                                                            \
  }
#define SCENARIO(function) {#function, function}
extern char** arguments;
