// Does fixed work in short rounds at the bottom of a 30-frame stack. It prints the seconds that
// it took, and those that undisturbed rounds would have taken at the CPU's present speed.
// With an argument it first arms a 1 kHz perf event that interrupts it and does nothing else: the
// least that any sampler can cost on this machine.
#include <linux/perf_event.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static double seconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

// One chain of dependent multiplications, whose speed other tenants of the core hardly change.
__attribute__((noinline)) static uint64_t descend(int depth, uint64_t state) {
  if (depth > 0) return descend(depth - 1, state + 1) ^ state;
  for (int turn = 0; turn < 100000; ++turn) state = state * state + 1;
  return state;
}

static void arm_bare_interrupt(void) {
  struct perf_event_attr attributes = {.type = PERF_TYPE_SOFTWARE,
                                       .size = sizeof attributes,
                                       .config = PERF_COUNT_SW_TASK_CLOCK,
                                       .sample_period = 1000000,
                                       .exclude_kernel = 1};
  if (syscall(SYS_perf_event_open, &attributes, 0, -1, -1, 0) < 0) exit(1);
}

static int compare(const void* left, const void* right) {
  return (*(const double*)left > *(const double*)right) -
         (*(const double*)left < *(const double*)right);
}

int main(int count, char** words) {
  (void)words;
  if (count > 1) arm_bare_interrupt();
  enum { kRounds = 8000 };
  static double taken[kRounds];
  volatile uint64_t state = 1;
  const double start = seconds();
  double now = start;
  for (int round = 0; round < kRounds; ++round) {
    const double before = now;
    state = descend(30, state);
    now = seconds();
    taken[round] = now - before;
  }
  qsort(taken, kRounds, sizeof *taken, compare);
  printf("%.6f %.6f\n", now - start, kRounds * taken[kRounds / 2]);
}
