// A process to attach to. It answers each line on stdin with a number of calls and their result,
// while other threads compute and sleep. It fails if any of them sees something wrong.
#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "probed.h"

// A tracer that dies leaves some calls cut short, as SIGSTOP and SIGCONT would.
static int allows_interruptions;

static int is_interrupted(long result) {
  return allows_interruptions && result != 0 && errno == EINTR;
}

static void fail(const char* what) {
  perror(what);
  abort();
}

PROBED long handle(long value) {
  return value * 2 + 1;
}

PROBED long sum_to(long count) {
  long sum = 0;
  for (volatile long i = 0; i < count; ++i) sum += i;
  return sum;
}

PROBED double halve(double value) {
  return value / 2;
}

PROBED void* compute(void* unused) {
  for (;;) {
    if (sum_to(20000) != 199990000 || halve(5) != 2.5) fail("compute");
  }
  return unused;
}

PROBED void* wait_in_epoll(void* unused) {
  struct epoll_event event;
  while (is_interrupted(epoll_wait(epoll_create1(0), &event, 1, -1))) continue;
  fail("epoll_wait");
  return unused;
}

PROBED void* wait_in_sleep(void* unused) {
  while (is_interrupted(sleep(100000))) continue;
  fail("sleep");
  return unused;
}

int main(int argc, char** argv) {
  prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
  setvbuf(stdout, NULL, _IOLBF, 0);
  const int only_computes = argc > 1 && strcmp(argv[1], "compute") == 0;
  allows_interruptions = argc > 1 && strcmp(argv[1], "patient") == 0;
  void* (*const others[])(void*) = {compute, wait_in_epoll, wait_in_sleep};
  for (int i = 0; i < 3 && !only_computes; ++i) {
    pthread_create(&(pthread_t){0}, NULL, others[i], NULL);
  }
  puts("ready");
  if (only_computes) compute(NULL);
  for (char line[32];;) {
    const int ready = poll(&(struct pollfd){STDIN_FILENO, POLLIN, 0}, 1, 1000000);
    if (ready < 0 && is_interrupted(ready)) continue;
    if (ready != 1) fail("poll");
    if (fgets(line, sizeof line, stdin) == NULL) return 0;
    if (strcmp(line, "fork\n") == 0) {
      const pid_t child = fork();
      if (child == 0) wait_in_sleep(NULL);
      printf("%d\n", child);
      continue;
    }
    long sum = 0;
    for (long i = atol(line); i > 0; --i) sum += handle(i);
    printf("%ld\n", sum);
  }
}
