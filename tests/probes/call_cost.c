// Prints the CPU nanoseconds that one call takes, as seen from inside. With "floor", each call also
// does the least that any tracer must: two clock reads and two stores.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "probed.h"

static volatile uint64_t words[8192];

PROBED long work(long value) {
  return value * 3 + (value >> 5) + 0x12345678;
}

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return time.tv_sec * 1e9 + time.tv_nsec;
}

int main(int argc, char** argv) {
  const long calls = atol(argv[1]);
  long sum = 0;
  const double start = now();
  for (long i = 0; i < calls && argc == 2; ++i) sum += work(i);
  for (long i = 0; i < calls && argc == 3; ++i) {
    words[i * 2 % 8192] = __builtin_ia32_rdtsc();
    sum += work(i);
    words[(i * 2 + 1) % 8192] = __builtin_ia32_rdtsc();
  }
  printf("%.2f\n", (now() - start) / calls);
  return sum == 0;
}
