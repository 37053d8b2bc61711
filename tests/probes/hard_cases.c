// Each case prints what it computed, which must not change under probes.
#define _GNU_SOURCE
#include <errno.h>
#include <immintrin.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

#include "probed.h"

void exceptions(void);
void odd_code(long* results);

static volatile long sink;

PROBED long leaf(long value) {
  return value * 3 + 1;
}

PROBED long fibonacci(long n) {
  if (n < 2) return n;
  const long sum = fibonacci(n - 1) + fibonacci(n - 2);
  sink = sum;
  return sum;
}

PROBED long descend(long depth) {
  if (depth == 0) return 0;
  const long below = descend(depth - 1);
  sink = below;
  return below + 1;
}

PROBED void recursion(void) {
  printf("%ld %ld\n", fibonacci(20), descend(100000));
}

PROBED long is_odd(long n);
PROBED long is_even(long n) {
  return n == 0 ? 1 : is_odd(n - 1);
}
PROBED long is_odd(long n) {
  return n == 0 ? 0 : is_even(n - 1);
}

PROBED void tail_calls(void) {
  printf("%ld\n", is_even(50001));
}

struct Wide {
  long words[5];
};

PROBED struct Wide on_stack(long a, long b, long c, long d, long e, long f, long g, struct Wide h) {
  h.words[0] += a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * f + 7 * g;
  return h;
}

PROBED double variadic(int count, ...) {
  va_list list;
  va_start(list, count);
  double sum = 0;
  while (count-- > 0) sum = sum * 2 + va_arg(list, double);
  va_end(list);
  return sum;
}

PROBED long double extended(long double value) {
  return value * 1.5L + 1;
}

PROBED __attribute__((target("avx"))) __m256d in_vectors(__m256d a, __m256d b) {
  return a * b + a;
}

PROBED __attribute__((target("avx"))) double use_vectors(double x) {
  const __m256d result = in_vectors((__m256d){x, 2, 3, x}, (__m256d){4, 5, x, 7});
  return result[0] + result[1] + result[2] + result[3];
}

// Enough calls that many of them fill a buffer, and take the slow way through the agent.
PROBED void arguments(void) {
  struct Wide wide = {{1, 2, 3, 4, 5}};
  double sum = 0;
  errno = EDOM;
  for (int i = 0; i < 30001; ++i) {
    wide = on_stack(i, 2, 3, 4, 5, 6, 7, wide);
    sum += variadic(9, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0, (double)i) + (double)extended(i);
    if (__builtin_cpu_supports("avx")) sum += use_vectors(i);
  }
  printf("%ld %ld %.1f %d\n", wide.words[0], wide.words[4], sum, errno);
}

static jmp_buf landing;

PROBED void jump_out(long depth) {
  if (depth == 0) longjmp(landing, 1);
  if (depth > 0) jump_out(depth - 1);
  sink = depth;
}

PROBED void long_jumps(void) {
  for (volatile int i = 0; i < 100; ++i) {
    if (setjmp(landing) == 0) jump_out(4);
  }
  usleep(1000);
  printf("%ld\n", leaf(1));
}

PROBED void clean_up(void* text) {
  puts(text);
}

PROBED void wait_forever(void) {
  pthread_cleanup_push(clean_up, "inner");
  for (;;) pause();
  pthread_cleanup_pop(0);
}

PROBED void* cancelled_thread(void* unused) {
  pthread_cleanup_push(clean_up, "outer");
  wait_forever();
  pthread_cleanup_pop(0);
  return unused;
}

PROBED void cancellation(void) {
  pthread_t thread;
  void* result = NULL;
  pthread_create(&thread, NULL, cancelled_thread, NULL);
  pthread_cancel(thread);
  pthread_join(thread, &result);
  printf("%d\n", result == PTHREAD_CANCELED);
}

PROBED void* counting_thread(void* unused) {
  for (int i = 0; i < 20000; ++i) sink = leaf(i);
  return unused;
}

PROBED void threads(void) {
  pthread_t all[4];
  for (int i = 0; i < 4; ++i) pthread_create(&all[i], NULL, counting_thread, NULL);
  for (int i = 0; i < 4; ++i) pthread_join(all[i], NULL);
}

static volatile long handled;
static sigjmp_buf escape;
static volatile int may_escape;

PROBED void in_handler(void) {
  ++handled;
}

PROBED void on_alarm(int signal) {
  in_handler();
  if (may_escape) siglongjmp(escape, signal);
}

static void set_alarm(long microseconds) {
  const struct itimerval timer = {{0, microseconds}, {0, microseconds}};
  setitimer(ITIMER_REAL, &timer, NULL);
}

// The loop is nearly all probes, so that is where most signals land. It tells its own counts.
PROBED void signals(void) {
  char stack[1 << 17];
  sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
  sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_alarm, .sa_flags = SA_ONSTACK}, NULL);
  long calls = 0;
  for (set_alarm(100); handled < 300; ++calls) sink = leaf(calls);
  set_alarm(0);
  sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL);
  fprintf(stderr, "counts: %ld %ld\n", calls, handled);
}

PROBED void escapes(void) {
  signal(SIGALRM, on_alarm);
  sigsetjmp(escape, 1);
  may_escape = handled < 200;
  for (set_alarm(100); may_escape;) sink = leaf(1);
  set_alarm(0);
  printf("%ld\n", fibonacci(10));
}

static ucontext_t contexts[3];

PROBED void yield_to(int from, int to) {
  swapcontext(&contexts[from], &contexts[to]);
}

PROBED void coroutine(int self) {
  for (int i = 0; i < 100; ++i) {
    sink += leaf(self);
    yield_to(self, (self + 1) % 3);
  }
}

PROBED void* resume_coroutines(void* unused) {
  for (int i = 0; i < 50; ++i) yield_to(0, 1);
  return unused;
}

// Their calls begin on one thread and return on another.
PROBED void coroutines(void) {
  for (int i = 1; i < 3; ++i) {
    getcontext(&contexts[i]);
    contexts[i].uc_stack = (stack_t){.ss_sp = malloc(1 << 20), .ss_size = 1 << 20};
    makecontext(&contexts[i], (void (*)(void))coroutine, 1, i);
  }
  pthread_t thread;
  pthread_create(&thread, NULL, resume_coroutines, NULL);
  pthread_join(thread, NULL);
  resume_coroutines(NULL);
  printf("%ld\n", sink);
}

PROBED pid_t split(void) {
  const pid_t child = fork();
  sink = child;
  return child;
}

PROBED void forks(void) {
  const pid_t child = split();
  for (int i = 0; i < (child == 0 ? 70 : 30); ++i) sink = leaf(i);
  if (child == 0) exit(7);
  int status = 0;
  waitpid(child, &status, 0);
  printf("%d\n", WEXITSTATUS(status));
}

PROBED void assembly(void) {
  long results[8] = {0};
  odd_code(results);
  for (int i = 0; i < 8; ++i) printf("%ld ", results[i]);
}

PROBED const char* caller_address(void) {
  return __builtin_return_address(0);
}

PROBED void return_address(void) {
  printf("%td\n", caller_address() - (const char*)return_address);
}

PROBED long choose(long which, long value) {
  switch (which) {
    case 0:
      return leaf(value) + 1;
    case 1:
      value *= 7;  // fall through
    case 2:
      return value - 3;
    case 3:
      return value << 2;
    case 4:
      return value / 5;
    case 5:
      return value ^ 99;
    default:
      return 0;
  }
}

PROBED long two_loops(long count) {
  long sum = 0;
  for (long i = 0; i < count; ++i) {
    for (long j = 0; j < count; ++j) sum += choose(j % 7, i);
  }
  for (long i = 0; i < count; ++i) sum = sum * 3 % 1000003;
  return sum;
}

PROBED void loops(void) {
  printf("%ld %ld %ld\n", two_loops(7), two_loops(14), two_loops(21));
}

PROBED void burn(void) {
  const clock_t end = clock() + CLOCKS_PER_SEC / 4;
  while (clock() < end) {
    for (int i = 0; i < 20000; ++i) sink = leaf(i);
  }
}

PROBED void nap(void) {
  usleep(20000);
  sink = 1;
}

PROBED void naps(void) {
  for (int i = 0; i < 3; ++i) nap();
  for (int i = 0; i < 5000; ++i) sink = leaf(i);
}

PROBED void killed(void) {
  for (int i = 0; i < 1000; ++i) sink = leaf(i);
  raise(SIGKILL);
}

PROBED void quits(void) {
  for (int i = 0; i < 1000; ++i) sink = leaf(i);
  _exit(0);
}

#define CASE(name) {#name, name}

int main(int argc, char** argv) {
  static const struct {
    const char* name;
    void (*run)(void);
  } cases[] = {CASE(recursion),    CASE(tail_calls), CASE(arguments), CASE(long_jumps),
               CASE(cancellation), CASE(threads),    CASE(signals),   CASE(escapes),
               CASE(coroutines),   CASE(forks),      CASE(assembly),  CASE(return_address),
               CASE(exceptions),   CASE(loops),      CASE(burn),      CASE(naps),
               CASE(killed),       CASE(quits)};
  for (size_t i = 0; i < sizeof cases / sizeof *cases; ++i) {
    if (argc == 2 && strcmp(argv[1], cases[i].name) == 0) {
      cases[i].run();
      return 0;
    }
  }
  return 2;
}
