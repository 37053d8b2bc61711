// Lets a test program measure its own stretches, so that a test need not guess what a busy machine
// made of them. Where OWN_TIMES names a file, each stretch adds a line; stopwatch.py reads them.
#pragma once

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

struct Times {
  double cpu, wall, queued;  // in seconds; the last is the wait for a CPU
};

static inline double seconds_on(clockid_t clock) {
  struct timespec now;
  clock_gettime(clock, &now);
  return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static inline double seconds_queued(void) {
  char text[128] = "";
  const int file = open("/proc/thread-self/schedstat", O_RDONLY);
  const int is_known = read(file, text, sizeof text - 1) > 0;
  close(file);
  char* second = text;
  return is_known && strtod(text, &second) >= 0 ? strtod(second, NULL) / 1e9 : 0;
}

// The wait is read inside the wall clock's stretch, so that no more is taken off than was in it.
static inline struct Times start_watch(void) {
  struct Times start = {0, 0, 0};
  if (getenv("OWN_TIMES") == NULL) return start;
  start.wall = seconds_on(CLOCK_MONOTONIC);
  start.queued = seconds_queued();
  start.cpu = seconds_on(CLOCK_THREAD_CPUTIME_ID);
  return start;
}

static inline void stop_watch(const char* name, struct Times start) {
  const char* path = getenv("OWN_TIMES");
  if (path == NULL) return;
  const double cpu = seconds_on(CLOCK_THREAD_CPUTIME_ID) - start.cpu;
  const double queued = seconds_queued() - start.queued;
  const double wall = seconds_on(CLOCK_MONOTONIC) - start.wall;
  const int file = open(path, O_WRONLY | O_CREAT | O_APPEND, 0644);
  dprintf(file, "%s %.9f %.9f %.9f\n", name, cpu, wall, queued);
  close(file);
}

#define TIMED(name, statements)                     \
  do {                                              \
    const struct Times watch_start = start_watch(); \
    statements;                                     \
    stop_watch(name, watch_start);                  \
  } while (0)
