// Programs that start and end threads, processes and libraries while they are sampled.
#include "scenario.h"

#include <dirent.h>
#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <signal.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

SEPARATE void leaf(double milliseconds) {
  SPIN(milliseconds);
}

static pthread_t start(void* (*work)(void*), void* argument) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, 32 << 10);
  pthread_t thread;
  CHECK(pthread_create(&thread, &attributes, work, argument) == 0);
  return thread;
}

static int entries_in(const char* folder) {
  DIR* entries = opendir(folder);
  int count = 0;
  while (readdir(entries) != NULL) ++count;
  closedir(entries);
  return count - 2;
}

// Works for a third of a sampling period, and adds the time that it took to `total`.
SEPARATE void* short_worker(void* total) {
  const double before = cpu_ms();
  while (cpu_ms() < before + 0.3) {
    for (int turn = 0; turn < 50000; ++turn) __asm__ volatile("");
  }
  *(double*)total += cpu_ms() - before;
  return NULL;
}

static void short_threads(void) {
  double total = 0;
  for (int index = 0; index < 3000; ++index) pthread_join(start(short_worker, &total), NULL);
  // Their work, and then all their time, with what the kernel took to start and end them.
  struct timespec process;
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &process);
  printf("%f %f\n", total, (double)process.tv_sec * 1e3 + (double)process.tv_nsec / 1e6 - cpu_ms());
}

SEPARATE void* waiting_worker(void* barrier) {
  leaf(0.5);
  pthread_barrier_wait(barrier);
  pthread_barrier_wait(barrier);
  return NULL;
}

static void many_threads(void) {
  enum { kThreads = 2000 };
  static pthread_t threads[kThreads];
  pthread_barrier_t barrier;
  pthread_barrier_init(&barrier, NULL, kThreads + 1);
  for (int index = 0; index < kThreads; ++index) threads[index] = start(waiting_worker, &barrier);
  pthread_barrier_wait(&barrier);
  CHECK(entries_in("/proc/self/task") == kThreads + 1 && entries_in("/proc/self/fd") < 20);
  pthread_barrier_wait(&barrier);
  for (int index = 0; index < kThreads; ++index) pthread_join(threads[index], NULL);
}

static void closes_every_descriptor(void) {
  for (int descriptor = 0; descriptor < 1024; ++descriptor) close(descriptor);
  leaf(100);
}

static void wait_for(pid_t child) {
  int status = 1;
  CHECK(waitpid(child, &status, 0) == child && status == 0);
}

SEPARATE void* endless_worker(void* unused) {
  for (;;) {
    SPIN(1);
    pthread_testcancel();
  }
  return unused;
}

static void forks(void) {
  const pthread_t busy = start(endless_worker, NULL);
  for (int round = 0; round < 20; ++round) {
    const pid_t child = fork();
    if (child == 0) {
      leaf(5);
      _exit(0);
    }
    wait_for(child);
  }
  CHECK(pthread_cancel(busy) == 0 && pthread_join(busy, NULL) == 0);
}

// The last program has no agent, and gets a signal that was left pending.
static void execs(void) {
  leaf(100);
  unsigned long all = ~0UL;
  syscall(SYS_rt_sigprocmask, SIG_BLOCK, &all, NULL, sizeof all);
  SPIN(10);
  execle(arguments[0], arguments[0], "unblocks", NULL, (char*[]){NULL});
  abort();
}

static void unblocks(void) {
  sigset_t none;
  sigemptyset(&none);
  CHECK(sigprocmask(SIG_SETMASK, &none, NULL) == 0);
  SPIN(10);
}

SEPARATE void* plain_worker(void* unused) {
  leaf(100);
  return unused;
}

static int hold_loader_lock(struct dl_phdr_info* module, size_t size, void* unused) {
  (void)module, (void)size, (void)unused;
  return pthread_join(start(plain_worker, NULL), NULL) + 1;
}

// An unwinder that asked the loader would wait for ever here.
static void holds_the_loader_lock(void) {
  CHECK(dl_iterate_phdr(hold_loader_lock, NULL) == 1);
}

SEPARATE void* loads_and_allocates(void* library) {
  for (const double until = cpu_ms() + 200; cpu_ms() < until;) {
    void* handle = dlopen(library, RTLD_NOW);
    CHECK(handle != NULL);
    ((void (*)(double))dlsym(handle, "work"))(0.01);
    dlclose(handle);
    void* volatile block = malloc(100000);
    free(block);
  }
  return NULL;
}

static void loader_churn(void) {
  const pthread_t other = start(loads_and_allocates, arguments[2]);
  loads_and_allocates(arguments[3]);
  pthread_join(other, NULL);
}

static void main_thread_ends_first(void) {
  start(plain_worker, NULL);
  pthread_exit(NULL);
}

static void killed(void) {
  leaf(100);
  raise(SIGKILL);
}

static void* idles(void* unused) {
  pause();
  return unused;
}

// Prints what 300 threads add to the mappings, in number and in kB.
static void cost_of_threads(void) {
  long counts[2] = {0, 0};
  long sizes[2] = {0, 0};
  for (int round = 0; round < 2; ++round) {
    for (int index = 0; index < (round == 0 ? 1 : 300); ++index) start(idles, NULL);
    usleep(50000);
    FILE* maps = fopen("/proc/self/maps", "r");
    char line[4096];
    while (fgets(line, sizeof line, maps) != NULL) {
      char* end = NULL;
      const long first = (long)strtoul(line, &end, 16);
      if (strstr(line, "[heap]") == NULL) sizes[round] += (long)strtoul(end + 1, NULL, 16) - first;
      ++counts[round];
    }
    fclose(maps);
  }
  printf("%ld %ld\n", counts[1] - counts[0], (sizes[1] - sizes[0]) / 1024);
}

static void exits_behind_libc(void) {
  syscall(SYS_exit_group, 0);
}

SCENARIOS(SCENARIO(cost_of_threads), SCENARIO(exits_behind_libc), SCENARIO(short_threads),
          SCENARIO(many_threads), SCENARIO(closes_every_descriptor), SCENARIO(forks),
          SCENARIO(execs), SCENARIO(unblocks), SCENARIO(holds_the_loader_lock),
          SCENARIO(loader_churn), SCENARIO(main_thread_ends_first), SCENARIO(killed))
