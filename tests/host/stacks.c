// Programs whose time is spent in known places.
#include "../stopwatch.h"
#include "scenario.h"

#include <alloca.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <threads.h>
#include <unistd.h>

SEPARATE void seventy(void) {
  SPIN(70);
}
SEPARATE void thirty(void) {
  SPIN(30);
}
SEPARATE void leaf(double milliseconds) {
  SPIN(milliseconds);
}

SEPARATE void split(void) {
  const struct Times start = start_watch();
  for (int round = 0; round < 10; ++round) {
    seventy();
    thirty();
  }
  stop_watch("split", start);
}

SEPARATE void in_the_kernel(void) {
  static char bytes[1 << 20];
  const int source = open("/dev/urandom", O_RDONLY);
  for (const double until = cpu_ms() + 400; cpu_ms() < until;) {
    CHECK(read(source, bytes, sizeof bytes) == sizeof bytes);
  }
}

SEPARATE void system_time(void) {
  in_the_kernel();
  leaf(400);
}

static void move_to(const char* cpu) {
  cpu_set_t only = {0};
  CPU_SET(atoi(cpu), &only);
  CHECK(sched_setaffinity(0, sizeof only, &only) == 0);
}

SEPARATE void away_and_back(void) {
  move_to(getenv("SECOND_CPU"));
  SPIN(200);
  move_to(getenv("FIRST_CPU"));
  SPIN(200);
}

SEPARATE void later_work(void) {
  away_and_back();
}

SEPARATE void system_time_then_moves(void) {
  move_to(getenv("FIRST_CPU"));
  in_the_kernel();
  later_work();
}

SEPARATE void touch_pages(void) {
  enum { kPages = 20000, kPageBytes = 4096 };
  const size_t bytes = (size_t)kPages * kPageBytes;
  char* memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  madvise(memory, bytes, MADV_NOHUGEPAGE);
  for (size_t offset = 0; offset < bytes; offset += kPageBytes)
    ((volatile char*)memory)[offset] = 1;
}

SEPARATE void recurse(int depth) {
  if (depth == 0) return leaf(100);
  recurse(depth - 1);
}

// Every frame has a page of its own, so reading the stack takes longer than the shortest period.
SEPARATE void descend(int depth) {
  char page[8192];
  __asm__ volatile("" : : "r"(page) : "memory");
  if (depth > 0) return descend(depth - 1);
  for (long turn = 0; turn < 100000000; ++turn) __asm__ volatile("");
}

SEPARATE void slow_to_unwind(void) {
  descend(500);
}
SEPARATE void deep(void) {
  recurse(400);
}
SEPARATE void too_deep(void) {
  recurse(5000);
}

SEPARATE void realigned(size_t bytes) {
  __attribute__((aligned(256))) char aligned[256];
  char* sized = alloca(bytes);
  __asm__ volatile("" : : "r"(aligned), "r"(sized) : "memory");
  leaf(100);
}

SEPARATE void handler(int number) {
  realigned(number);
}

SEPARATE int compare(const void* left, const void* right) {
  CHECK(raise(SIGUSR1) == 0);
  return left < right;
}

// Through libc, a signal frame onto another stack, and a frame of computed size.
SEPARATE void unusual_frames(void) {
  const stack_t stack = {.ss_sp = malloc(1 << 16), .ss_size = 1 << 16};
  const struct sigaction action = {.sa_handler = handler, .sa_flags = SA_ONSTACK};
  CHECK(sigaltstack(getenv("ALTERNATE_STACK") ? &stack : NULL, NULL) == 0);
  CHECK(sigaction(SIGUSR1, &action, NULL) == 0);
  int values[2] = {0, 1};
  qsort(values, 2, sizeof *values, compare);
}

SEPARATE void run_code(const char* code, size_t bytes) {
  void* page = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANON, -1, 0);
  memcpy(page, code, bytes);
  for (const double until = cpu_ms() + 100; cpu_ms() < until;) ((void (*)(long))page)(1000000);
}

SEPARATE void generated_code(void) {
  // push rbp; mov rbp, rsp; again: dec rdi; jnz again; pop rbp; ret
  const char code[] = "\x55\x48\x89\xe5\x48\xff\xcf\x75\xfb\x5d\xc3";
  run_code(code, sizeof code);
}

SEPARATE void garbage_registers(void) {
  // push rbp; push -1; mov rbp, -16; again: dec rdi; jnz again; pop rax; pop rbp; ret
  const char code[] = "\x55\x6a\xff\x48\xc7\xc5\xf0\xff\xff\xff\x48\xff\xcf\x75\xfb\x58\x5d\xc3";
  run_code(code, sizeof code);
}

SEPARATE void* run_plugin(void* is_second) {
  void* library = dlopen(arguments[is_second ? 3 : 2], RTLD_NOW);
  CHECK(library != NULL);
  ((void (*)(double))dlsym(library, "work"))(is_second ? 10 : 30);
  dlclose(library);
  return NULL;
}

// The main thread never sees the second library, and must still notice that it was there.
SEPARATE void plugins(void) {
  for (int round = 0; round < 10; ++round) {
    run_plugin(NULL);
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, run_plugin, &thread) == 0);
    CHECK(pthread_join(thread, NULL) == 0);
  }
}

SEPARATE void reads_the_clock(void) {
  for (const double until = cpu_ms() + 200; cpu_ms() < until;) {
    for (int turn = 0; turn < 10000; ++turn) CHECK(time(NULL) > 0);
  }
}

SEPARATE void* first_worker(void* unused) {
  leaf(100);
  return unused;
}

SEPARATE int second_worker(void* unused) {
  leaf(100);
  return unused == NULL ? -7 : 0;
}

SEPARATE void two_workers(void) {
  pthread_t first;
  thrd_t second;
  int result = 0;
  CHECK(pthread_create(&first, NULL, first_worker, NULL) == 0);
  CHECK(thrd_create(&second, second_worker, NULL) == thrd_success);
  CHECK(pthread_join(first, NULL) == 0 && thrd_join(second, &result) == thrd_success);
  CHECK(result == -7);
  thirty();
}

SEPARATE void early_and_late(void) {
  TIMED("all", seventy(); leaf(100); thirty());
}

// With a frame pointer and locals full of old return addresses, the hard case for a blocked thread.
SEPARATE void sleeps(size_t bytes) {
  char locals[2048];
  __asm__ volatile("" : : "r"(locals), "r"(alloca(bytes)) : "memory");
  CHECK(usleep(600000) == 0);
}

SEPARATE void works_then_sleeps(void) {
  TIMED("recurse", recurse(50));
  TIMED("sleeps", sleeps(16));
}

SCENARIOS(SCENARIO(split), SCENARIO(system_time), SCENARIO(touch_pages), SCENARIO(deep),
          SCENARIO(slow_to_unwind), SCENARIO(too_deep), SCENARIO(unusual_frames),
          SCENARIO(generated_code), SCENARIO(garbage_registers), SCENARIO(plugins),
          SCENARIO(reads_the_clock), SCENARIO(two_workers), SCENARIO(early_and_late),
          SCENARIO(works_then_sleeps), SCENARIO(system_time_then_moves))
