// Computes for a while, as the given number of threads wait.
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#ifdef SANITIZER_DEFAULTS
const char* __asan_default_options(void) {
  return "abort_on_error=1";
}
#endif

enum { kMostThreads = 1000 };
static pthread_barrier_t end;

static void* wait_for_end(void* unused) {
  pthread_barrier_wait(&end);
  return unused;
}

int main(int count, char** words) {
  const int thread_count = count > 1 ? atoi(words[1]) : 2;
  static pthread_t threads[kMostThreads];
  pthread_attr_t small_stack;
  pthread_attr_init(&small_stack);
  pthread_attr_setstacksize(&small_stack, 128 << 10);
  pthread_barrier_init(&end, NULL, thread_count + 1);
  for (int i = 0; i < thread_count; ++i) {
    if (pthread_create(&threads[i], &small_stack, wait_for_end, NULL) != 0) return 1;
  }
  for (volatile long i = 0; i < 20000000; ++i) continue;
  wait_for_end(NULL);
  for (int i = 0; i < thread_count; ++i) pthread_join(threads[i], NULL);
  puts("done");
}
