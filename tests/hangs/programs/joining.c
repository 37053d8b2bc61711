// Built twice: with LIBRARY, a simulated MPI library that waits for a thread; without, a program
// whose main thread holds the lock that this thread needs.
#include <pthread.h>

#ifdef LIBRARY
int MPI_Finalize(pthread_t worker) {
  return pthread_join(worker, NULL);
}
#else
int MPI_Finalize(pthread_t worker);

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static void* want(void* unused) {
  pthread_mutex_lock(&lock);  // at: worker
  return unused;
}

int main(void) {
  pthread_t worker = 0;
  pthread_mutex_lock(&lock);
  pthread_create(&worker, NULL, want, NULL);
  return MPI_Finalize(worker);  // at: finalizes
}
#endif
