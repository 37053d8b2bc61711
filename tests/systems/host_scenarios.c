/* Programs with known answers, one for each name in main(). */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <rocprofiler-systems/causal.h>
#include <rocprofiler-systems/user.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "../stopwatch.h"

#define push rocprofsys_user_push_region
#define pop rocprofsys_user_pop_region

static volatile unsigned long sink;
static int amount;

static long long now(clockid_t clock) {
  struct timespec time;
  clock_gettime(clock, &time);
  return time.tv_sec * 1000000000LL + time.tv_nsec;
}

static inline __attribute__((always_inline)) void burn(int milliseconds) {
  const long long end = now(CLOCK_THREAD_CPUTIME_ID) + milliseconds * 1000000LL;
  do {
    for (int i = 0; i < 50000; ++i) sink += i;
  } while (now(CLOCK_THREAD_CPUTIME_ID) < end);
}

#define WORKER(name)                                       \
  __attribute__((noipa)) static void* name(void* length) { \
    burn((long)length);                                    \
    return NULL;                                           \
  }
WORKER(seventy)
WORKER(thirty)

__attribute__((noipa)) static void nap(int milliseconds) {
  if (poll(NULL, 0, milliseconds) != 0) exit(errno);
}

static void touch(size_t megabytes) {
  char* memory = mmap(NULL, megabytes * 1000000, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  madvise(memory, megabytes * 1000000, MADV_NOHUGEPAGE);
  memset(memory, 1, megabytes * 1000000);
}

static void split(void) {
  for (int round = 0; round < 2; ++round) {
    seventy((void*)350);
    thirty((void*)150);
  }
}

static void three_threads(void) {
  pthread_t other;
  pthread_create(&other, NULL, thirty, (void*)1);
  pthread_join(other, NULL);
  pthread_create(&other, NULL, thirty, (void*)100);
  seventy((void*)100);
  pthread_join(other, NULL);
}

static void sleepy(void) {
  seventy((void*)50);
  TIMED("naps", for (int i = 0; i < 30; ++i) nap(30));
}

static void regions(void) {
  push("outer");
  for (int i = 0; i < 3; ++i) {
    const struct Times start = start_watch();
    push("busy");
    burn(20);
    pop("busy");
    stop_watch("busy", start);
  }
  TIMED("asleep", push("asleep"); nap(100); pop("asleep"));
  push("allocate");
  touch(40);
  pop("allocate");
  pop("outer");
  push("busy");
  burn(amount);
  pop("busy");
}

static void footprint(void) {
  static char block[1000000];
  touch(40);
  const int file = open("/dev/null", O_WRONLY);
  for (int i = 0; i < 7; ++i) sink += write(file, block, sizeof block);
  burn(150);
  for (int i = 0; i < 30; ++i) nap(20);
}

/* Each region is named after the milliseconds that had passed since the launch. */
static void ticking(void) {
  const long long launch = atoll(getenv("WAVEPROF_LAUNCH_NS"));
  for (long long elapsed; (elapsed = (now(CLOCK_BOOTTIME) - launch) / 1000000) < amount;) {
    char name[32];
    snprintf(name, sizeof name, "%lld", elapsed);
    push(name);
    pop(name);
    nap(5);
  }
}

/* The regions begin after 0, 400 and 800 ms of CPU time, with naps between them. */
static void phases(void) {
  const char* names[] = {"first", "second", "third"};
  for (int i = 0; i < 3; ++i) {
    push(names[i]);
    pop(names[i]);
    nap(300);
    if (i < 2) burn(400);
  }
}

static void flood(void) {
  for (int i = 0; i < 3; ++i) {
    const char* name = i == 0 ? "first" : i == 1 ? "middle" : "last";
    for (int call = 0; call < (i == 1 ? amount : 10); ++call) {
      push(name);
      pop(name);
    }
  }
}

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_rwlock_t rw_lock = PTHREAD_RWLOCK_INITIALIZER;
static pthread_spinlock_t spin_lock;
static pthread_barrier_t barrier;
static atomic_int stage;

static clockid_t main_clock;

static int main_thread_sleeps(void) {
  char state = 0;
  FILE* file = fopen("/proc/self/stat", "r");
  if (fscanf(file, "%*d %*s %c", &state) != 1) exit(1);
  fclose(file);
  return state == 'S';
}

/* Counts from when the main thread is sure to be waiting: asleep, or spinning. */
static void release_after(int awaited_stage, int milliseconds) {
  while (stage < awaited_stage) nap(1);
  const long long spinning = now(main_clock) + 10000000;
  while (!main_thread_sleeps() && now(main_clock) < spinning) nap(1);
  nap(milliseconds);
}

static void* holder(void* unused) {
  pthread_mutex_lock(&mutex);
  pthread_rwlock_wrlock(&rw_lock);
  pthread_spin_lock(&spin_lock);
  pthread_barrier_wait(&barrier);
  release_after(1, 300);
  pthread_mutex_unlock(&mutex);
  release_after(2, 200);
  pthread_rwlock_unlock(&rw_lock);
  release_after(3, 100);
  pthread_spin_unlock(&spin_lock);
  release_after(4, 100);
  return unused;
}

/* Prints how long each call took by the program's own clock. */
#define TIMED_CALL(function, ...)                                \
  do {                                                           \
    const long long start = now(CLOCK_BOOTTIME);                 \
    ++stage;                                                     \
    function(__VA_ARGS__);                                       \
    printf("%s %lld\n", #function, now(CLOCK_BOOTTIME) - start); \
  } while (0)

static void locks(void) {
  pthread_t other;
  pthread_getcpuclockid(pthread_self(), &main_clock);
  pthread_spin_init(&spin_lock, PTHREAD_PROCESS_PRIVATE);
  pthread_barrier_init(&barrier, NULL, 2);
  pthread_create(&other, NULL, holder, NULL);
  pthread_barrier_wait(&barrier);
  TIMED_CALL(pthread_mutex_lock, &mutex);
  TIMED_CALL(pthread_rwlock_rdlock, &rw_lock);
  TIMED_CALL(pthread_spin_lock, &spin_lock);
  TIMED_CALL(pthread_join, other, NULL);
  for (int i = 0; i < amount; ++i) {
    pthread_mutex_unlock(&mutex);
    pthread_mutex_lock(&mutex);
  }
}

static void* short_thread(void* unused) {
  push("short");
  pop("short");
  return unused;
}

static void many_threads(void) {
  for (int i = 0; i < amount; ++i) {
    pthread_t thread;
    if (pthread_create(&thread, NULL, short_thread, NULL) != 0) exit(1);
    pthread_join(thread, NULL);
  }
}

static int own_pushes;
static int count_push(const char* name) {
  return ++own_pushes, name == NULL;
}

static void user_api(void) {
  int size = -42;
  double ratio = 0.5;
  rocprofsys_annotation_t notes[] = {{"size", ROCPROFSYS_INT32, &size},
                                     {"ratio", ROCPROFSYS_FP64, &ratio},
                                     {"text", ROCPROFSYS_STRING, "a \"b\"\n"}};
  printf("%d ", rocprofsys_user_push_annotated_region("annotated", notes, 3));
  push("crossing");
  pop("annotated");
  pop("crossing");
  printf("%d %d ", pop("never pushed"), push(NULL));
  rocprofsys_user_stop_trace();
  push("while stopped");
  pop("while stopped");
  rocprofsys_user_start_trace();
  rocprofsys_user_stop_thread_trace();
  push("while the thread is stopped");
  pop("while the thread is stopped");
  rocprofsys_user_start_thread_trace();
  ROCPROFSYS_CAUSAL_PROGRESS_NAMED("step")
  rocprofsys_user_callbacks_t own = ROCPROFSYS_USER_CALLBACKS_INIT;
  rocprofsys_user_callbacks_t before;
  own.push_region = count_push;
  rocprofsys_user_configure(ROCPROFSYS_USER_UNION_CONFIG, own, &before);
  push("redirected");
  rocprofsys_user_configure(ROCPROFSYS_USER_REPLACE_CONFIG, before, NULL);
  printf("%d\n", own_pushes);
}

static void left_open(void) {
  push("open");
  if (amount != 0) raise(amount);
}

/* For the benchmark: a fixed amount of work. */
static void compute(void) {
  const long long start = now(CLOCK_MONOTONIC);
  unsigned long state = 1;
  for (long i = 0; i < amount * 1000000L; ++i) state = state * 6364136223846793005UL + (state >> 7);
  sink = state;
  printf("%lld\n", now(CLOCK_MONOTONIC) - start);
}

int main(int argc, char** argv) {
#define SCENARIO(name) \
  {                    \
    #name, name        \
  }
  const struct {
    const char* name;
    void (*run)(void);
  } scenarios[] = {SCENARIO(split),    SCENARIO(three_threads), SCENARIO(sleepy),
                   SCENARIO(regions),  SCENARIO(footprint),     SCENARIO(ticking),
                   SCENARIO(flood),    SCENARIO(locks),         SCENARIO(many_threads),
                   SCENARIO(user_api), SCENARIO(left_open),     SCENARIO(compute),
                   SCENARIO(phases)};
  amount = argc > 2 ? atoi(argv[2]) : 0;
  for (size_t i = 0; argc > 1 && i < sizeof scenarios / sizeof *scenarios; ++i) {
    if (strcmp(argv[1], scenarios[i].name) != 0) continue;
    scenarios[i].run();
    return 0;
  }
  return 2;
}
