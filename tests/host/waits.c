// Programs that wait. Each prints how long its functions were blocked by its own clock, since a
// busy machine makes every wait longer.
#include <pthread.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "scenario.h"

static double blocked_ms(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6 - cpu_ms();
}

static double queued_ms(void) {
  double running_ns = 0;
  double queued_ns = 0;
  FILE* times = fopen("/proc/thread-self/schedstat", "r");
  CHECK(fscanf(times, "%lf %lf", &running_ns, &queued_ns) == 2);
  fclose(times);
  return queued_ns / 1e6;
}

#define TIMED(total, call) ((total) -= blocked_ms(), (call), (total) += blocked_ms())

SEPARATE void one_long_sleep(void) {
  usleep(200000);  // the long sleep
}

SEPARATE void brief_sleep(void) {
  usleep(300);
}

SEPARATE void middling_sleep(void) {
  usleep(6000);
}

SEPARATE void writes_late(int end) {
  usleep(100000);
  _exit(write(end, "", 1) != 1);
}

SEPARATE void reads_a_pipe(void) {
  int ends[2];
  CHECK(pipe(ends) == 0);
  if (fork() == 0) writes_late(ends[1]);
  char byte = 0;
  CHECK(read(ends[0], &byte, 1) == 1);
  wait(NULL);
}

// Most brief sleeps pass between two looks, and their time must not go to the middling ones.
SEPARATE void places(void) {
  double times[4] = {0};
  TIMED(times[0], one_long_sleep());
  for (int round = 0; round < 50; ++round) {
    for (int turn = 0; turn < 15; ++turn) TIMED(times[1], brief_sleep());
    TIMED(times[2], middling_sleep());
  }
  TIMED(times[3], reads_a_pipe());
  printf("%f %f %f %f %f", times[0], times[1], times[2], times[3], queued_ms());
}

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t has_work = PTHREAD_COND_INITIALIZER;

SEPARATE void* pool_worker(void* unused) {
  pthread_mutex_lock(&mutex);
  for (;;) pthread_cond_wait(&has_work, &mutex);
  return unused;
}

SEPARATE void* watchdog(void* unused) {
  for (;;) sleep(1);
  return unused;
}

SEPARATE void idle_helpers(void) {
  pthread_t thread;
  for (int count = 0; count < 8; ++count) pthread_create(&thread, NULL, pool_worker, NULL);
  pthread_create(&thread, NULL, watchdog, NULL);
  SPIN(500);
}

SEPARATE void* computes(void* unused) {
  SPIN(300);
  return unused;
}

SEPARATE void* naps(void* unused) {
  usleep(300000);
  return unused;
}

SEPARATE void joins(void) {
  pthread_t thread;
  pthread_create(&thread, NULL, strcmp(arguments[2], "naps") == 0 ? naps : computes, NULL);
  pthread_join(thread, NULL);
}

SEPARATE void not_dumpable(void) {
  prctl(PR_SET_DUMPABLE, 0);
  one_long_sleep();
}

SCENARIOS(SCENARIO(places), SCENARIO(idle_helpers), SCENARIO(joins), SCENARIO(not_dumpable))
