// Planted hangs, and look-alikes that are none. Tests find lines by the "at:" in their comments.
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static pthread_mutex_t first = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t second = PTHREAD_MUTEX_INITIALIZER;
static pthread_rwlock_t table = PTHREAD_RWLOCK_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static pthread_barrier_t both;
static atomic_int flag;

static pthread_t start(const char* name, void* (*function)(void*)) {
  pthread_t thread = 0;
  pthread_create(&thread, NULL, function, NULL);
  pthread_setname_np(thread, name);
  return thread;
}

static void meet(void) {
  pthread_barrier_wait(&both);
}

static void* forwards(void* unused) {
  pthread_mutex_lock(&first);
  meet();
  pthread_mutex_lock(&second);  // at: forwards
  return unused;
}

static void* backwards(void* unused) {
  pthread_mutex_lock(&second);
  meet();
  pthread_mutex_lock(&first);  // at: backwards
  return unused;
}

static void deadlock(void) {
  start("backwards", backwards);
  pthread_join(start("forwards", forwards), NULL);  // at: joins
}

static void twice(void) {
  pthread_mutex_lock(&first);
  pthread_mutex_lock(&first);  // at: twice
}

static void* hold_and_sleep(void* unused) {
  pthread_mutex_lock(&first);
  meet();
  sleep(1000);  // at: holder
  return unused;
}

static void* want(void* unused) {
  pthread_mutex_lock(&first);  // at: waiter
  return unused;
}

static void held(void) {
  start("holder", hold_and_sleep);
  meet();
  for (int count = 0; count < 3; ++count) start("waiter", want);
  pthread_mutex_lock(&first);  // at: main waiter
}

static void make_first(int (*set)(pthread_mutexattr_t*, int), int value) {
  pthread_mutexattr_t attributes;
  pthread_mutexattr_init(&attributes);
  set(&attributes, value);
  pthread_mutex_init(&first, &attributes);
}

static void recursive(void) {
  make_first(pthread_mutexattr_settype, PTHREAD_MUTEX_RECURSIVE);
  held();
}

static void robust(void) {
  make_first(pthread_mutexattr_setrobust, PTHREAD_MUTEX_ROBUST);
  held();
}

static void inheriting(void) {
  make_first(pthread_mutexattr_setprotocol, PTHREAD_PRIO_INHERIT);
  held();
}

static void orphan(void) {
  pthread_join(start("leaver", want), NULL);
  pthread_mutex_lock(&first);  // at: orphan
}

static void* write_and_sleep(void* unused) {
  pthread_rwlock_wrlock(&table);
  meet();
  sleep(1000);  // at: writer
  return unused;
}

static void reader(void) {
  start("writer", write_and_sleep);
  meet();
  pthread_rwlock_rdlock(&table);  // at: reader
}

static void file(void) {
  const int held_file = open("lock", O_CREAT | O_RDWR, 0600);
  flock(held_file, LOCK_EX);
  if (fork() == 0) flock(open("lock", O_RDWR), LOCK_EX);  // at: file waiter
  wait(NULL);                                             // at: file holder
}

static void shared(void) {
  pthread_mutex_t* mutex =
      mmap(NULL, sizeof *mutex, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  pthread_mutexattr_t attributes;
  pthread_mutexattr_init(&attributes);
  pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
  pthread_mutex_init(mutex, &attributes);
  pthread_mutex_lock(mutex);
  if (fork() == 0) pthread_mutex_lock(mutex);  // at: shared waiter
  wait(NULL);                                  // at: shared holder
}

static void wakeup(void) {
  pthread_mutex_lock(&first);
  while (!flag) pthread_cond_wait(&changed, &first);  // at: wakeup
}

static void spin(void) {
  while (!flag) continue;  // at: spin
}

static void* serve(void* unused) {
  static atomic_int count;
  if (++count == 3) sleep(1000);  // at: odd worker
  pthread_mutex_lock(&second);
  while (!flag) pthread_cond_wait(&changed, &second);  // at: idle worker
  return unused;
}

static void pool(void) {
  for (int count = 0; count < 6; ++count) start("worker", serve);
  pause();
}

// These are not hung.

static void sleeps(void) {
  start("worker", serve);
  sleep(1000);  // at: sleeps
}

static void* await_events(void* unused) {
  epoll_wait(epoll_create1(0), &(struct epoll_event){0}, 1, -1);
  return unused;
}

static void serves(void) {
  start("events", await_events);
  wakeup();
}

static void reads(void) {
  getchar();  // at: reads
}

static void computes(void) {
  for (volatile unsigned long count = 0;; ++count) continue;  // at: computes
}

static void* hold_for_a_while(void* unused) {
  pthread_mutex_lock(&first);
  meet();
  getchar();
  pthread_mutex_unlock(&first);
  return unused;
}

static void recovers(void) {
  start("holder", hold_for_a_while);
  meet();
  pthread_mutex_lock(&first);
}

// Waits in calls that a stop would end with EINTR, between bursts of work, until its input ends.
static void fragile(void) {
  const int events = epoll_create1(0);
  struct epoll_event event = {.events = EPOLLIN};
  epoll_ctl(events, EPOLL_CTL_ADD, STDIN_FILENO, &event);
  for (int ready = 0; ready == 0;) {
    for (volatile int count = 0; count < 200000; ++count) continue;
    ready = epoll_wait(events, &event, 1, 1);
    if (ready < 0) exit(errno);
  }
}

int main(int count, char** words) {
#define SCENARIO(name) \
  {                    \
    #name, name        \
  }
  static const struct {
    const char* name;
    void (*run)(void);
  } scenarios[] = {SCENARIO(deadlock), SCENARIO(twice),      SCENARIO(held),   SCENARIO(recursive),
                   SCENARIO(robust),   SCENARIO(inheriting), SCENARIO(orphan), SCENARIO(reader),
                   SCENARIO(file),     SCENARIO(shared),     SCENARIO(wakeup), SCENARIO(spin),
                   SCENARIO(pool),     SCENARIO(sleeps),     SCENARIO(reads),  SCENARIO(computes),
                   SCENARIO(recovers), SCENARIO(fragile),    SCENARIO(serves)};
  pthread_barrier_init(&both, NULL, 2);
  for (size_t index = 0; count == 2 && index < sizeof scenarios / sizeof *scenarios; ++index) {
    if (strcmp(words[1], scenarios[index].name) != 0) continue;
    scenarios[index].run();
    return 0;
  }
  return 2;
}
