#include <pthread.h>
#include <semaphore.h>
#include <sys/wait.h>
#include <unistd.h>
#include <waveprof/causal.h>

#include "../stopwatch.h"
#include "scenario.h"

static pthread_barrier_t barrier;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
static sem_t semaphore;
static int done;

SEPARATE void selected(double milliseconds) {
  SPIN(milliseconds);  // the selected line
}

SEPARATE void other(double milliseconds) {
  SPIN(milliseconds);
}

static double wall_ms(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static void steps(void) {
  for (int step = 0; step < 600; ++step) {
    WAVEPROF_BEGIN("request");
    selected(1);
    WAVEPROF_END("request");
    other(1);
    WAVEPROF_PROGRESS("step\tone");
  }
}

// In one piece, since short ones can fall in step with the samples.
static void long_stretch(void) {
  other(200);
  TIMED("selected", selected(500));
  other(100);
}

static void once(void) {
  selected(100);
  other(100);  // long enough for a busy launcher to resolve it before the process ends
}

// The child gets no credit for its wait in read(), so it owes the whole delay. It pays at its next
// sample or unlock, and prints how long after being woken it got past that.
static void bystander(void) {
  int ready[2];
  int wake[2];
  double woken = 0;
  CHECK(pipe(ready) == 0 && pipe(wake) == 0);
  selected(50);
  if (fork() != 0) {
    CHECK(read(ready[0], &woken, sizeof woken) == sizeof woken);
    selected(400);
    woken = wall_ms();
    CHECK(write(wake[1], &woken, sizeof woken) == sizeof woken && wait(NULL) > 0);
    return;
  }
  pthread_mutex_lock(&mutex);
  CHECK(write(ready[1], &woken, sizeof woken) == sizeof woken);
  CHECK(read(wake[0], &woken, sizeof woken) == sizeof woken);
  pthread_mutex_unlock(&mutex);
  printf("%f\n", wall_ms() - woken);
}

static void* answer(void* unused) {
  for (int round = 1; round <= 100; ++round) {
    CHECK(sem_wait(&semaphore) == 0);
    other(0.5);
    CHECK(pthread_mutex_lock(&mutex) == 0);
    done = round;
    CHECK(pthread_cond_signal(&condition) == 0 && pthread_mutex_unlock(&mutex) == 0);
    pthread_barrier_wait(&barrier);
  }
  return unused;
}

static void synchronises(void) {
  pthread_t thread;
  CHECK(sem_init(&semaphore, 0, 0) == 0 && pthread_barrier_init(&barrier, NULL, 2) == 0);
  CHECK(pthread_create(&thread, NULL, answer, NULL) == 0);
  for (int round = 1; round <= 100; ++round) {
    CHECK(sem_post(&semaphore) == 0);
    selected(1);
    CHECK(pthread_mutex_lock(&mutex) == 0);
    while (done < round) CHECK(pthread_cond_wait(&condition, &mutex) == 0);
    CHECK(pthread_mutex_unlock(&mutex) == 0);
    pthread_barrier_wait(&barrier);
  }
  CHECK(pthread_join(thread, NULL) == 0);
}

static void crashes(void) {
  steps();
  abort();
}

SCENARIOS(SCENARIO(steps), SCENARIO(long_stretch), SCENARIO(once), SCENARIO(bystander),
          SCENARIO(synchronises), SCENARIO(crashes))
