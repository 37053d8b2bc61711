// usage: paced-loop RANGE
// Takes steps of 10 ms, each in a range of that name and a number, until its input ends. A letter
// there makes the next step go wrong. It prints how long a slow step took, in nanoseconds.
#include <fcntl.h>
#include <pthread.h>
#include <rocprofiler-sdk-roctx/roctx.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

static long long now(clockid_t clock) {
  struct timespec time;
  clock_gettime(clock, &time);
  return time.tv_sec * 1000000000LL + time.tv_nsec;
}

__attribute__((noinline)) static void rebuild_index(void) {
  const long long end = now(CLOCK_THREAD_CPUTIME_ID) + 600000000;
  while (now(CLOCK_THREAD_CPUTIME_ID) < end) {
    for (volatile int turn = 0; turn < 100000; ++turn) continue;
  }
}

__attribute__((noinline)) static void lock_twice(void) {
  static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
  for (;;) pthread_mutex_lock(&lock);
}

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
  fcntl(STDIN_FILENO, F_SETFL, O_NONBLOCK);
  for (int step = 0;; ++step) {
    char letter = 0;
    if (read(STDIN_FILENO, &letter, 1) == 0) return 0;
    char name[64];
    snprintf(name, sizeof name, "%s %d", argv[1], step);
    const long long start = now(CLOCK_BOOTTIME);
    roctxRangePush(name);
    roctxRangePush("inner");
    usleep(10000);
    roctxRangePop();
    if (letter == 's') rebuild_index();
    if (letter == 'h') lock_twice();
    if (letter == 'c') abort();
    roctxRangePop();
    if (letter == 's') printf("%lld\n", now(CLOCK_BOOTTIME) - start);
    fflush(stdout);
  }
}
