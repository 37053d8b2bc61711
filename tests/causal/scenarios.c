#include <pthread.h>
#include <semaphore.h>
#include <sys/wait.h>
#include <unistd.h>
#include <waveprof/causal.h>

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

static void once(void) {
  selected(100);
  other(20);
}

// The child gets no credit for its wait in read(), so it owes the whole delay at its next unlock.
static void bystander(void) {
  int ends[2];
  char byte = 0;
  CHECK(pipe(ends) == 0);
  selected(50);
  if (fork() != 0) {
    selected(200);
    CHECK(write(ends[1], &byte, 1) == 1 && wait(NULL) > 0);
    return;
  }
  pthread_mutex_lock(&mutex);
  CHECK(read(ends[0], &byte, 1) == 1);
  const double woken = wall_ms();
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

SCENARIOS(SCENARIO(steps), SCENARIO(once), SCENARIO(bystander), SCENARIO(synchronises),
          SCENARIO(crashes))
