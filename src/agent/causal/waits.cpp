// A thread pays its delays before it wakes another or waits for one. The woken thread has then
// been delayed by waiting, and must not pay a second time.

#include "agent/agent.h"
#include "agent/causal/delays.h"
#include "agent/next_function.h"

namespace {

using namespace waveprof::agent;

// The older version, which dlsym may give, has another layout.
constexpr const char* kConditions = "GLIBC_2.3.2";

int waking(auto& function, auto... arguments) {
  causal::catch_up();
  return function(arguments...);
}

// A wait that times out or fails was not ended by another thread.
int waiting(auto& function, auto... arguments) {
  causal::catch_up();
  const int result = function(arguments...);
  if (result == 0) causal::waive_delays();
  return result;
}

int always_woken(auto& function, auto... arguments) {
  causal::catch_up();
  const int result = function(arguments...);
  causal::waive_delays();
  return result;
}

}  // namespace

// The definition gets another name in C++, so it need not repeat libc's attributes.
#define REPLACE(how, name, version, parameters, ...)                                 \
  extern "C" WAVEPROF_EXPORT int replaced_##name parameters __asm__(#name);          \
  int replaced_##name parameters {                                                   \
    static constinit NextFunction<int parameters> next(#name, version); /* NOLINT */ \
    return how(next, __VA_ARGS__);                                                   \
  }

// clang-format off
REPLACE(waking, pthread_create, nullptr, (void* a, void* b, void* c, void* d), a, b, c, d)
REPLACE(waking, pthread_mutex_unlock, nullptr, (void* a), a)
REPLACE(waking, pthread_rwlock_unlock, nullptr, (void* a), a)
REPLACE(waking, pthread_cond_signal, kConditions, (void* a), a)
REPLACE(waking, pthread_cond_broadcast, kConditions, (void* a), a)
REPLACE(waking, pthread_kill, nullptr, (void* a, int b), a, b)
REPLACE(waking, sem_post, nullptr, (void* a), a)
REPLACE(waiting, pthread_join, nullptr, (void* a, void* b), a, b)
REPLACE(waiting, pthread_timedjoin_np, nullptr, (void* a, void* b, void* c), a, b, c)
REPLACE(waiting, pthread_mutex_lock, nullptr, (void* a), a)
REPLACE(waiting, pthread_mutex_timedlock, nullptr, (void* a, void* b), a, b)
REPLACE(waiting, pthread_rwlock_rdlock, nullptr, (void* a), a)
REPLACE(waiting, pthread_rwlock_wrlock, nullptr, (void* a), a)
REPLACE(waiting, pthread_cond_wait, kConditions, (void* a, void* b), a, b)
REPLACE(waiting, pthread_cond_timedwait, kConditions, (void* a, void* b, void* c), a, b, c)
REPLACE(waiting, pthread_cond_clockwait, nullptr, (void* a, void* b, int c, void* d), a, b, c, d)
REPLACE(waiting, sem_wait, nullptr, (void* a), a)
REPLACE(waiting, sem_timedwait, nullptr, (void* a, void* b), a, b)
REPLACE(waiting, sem_clockwait, nullptr, (void* a, int b, void* c), a, b, c)
REPLACE(waiting, sigwait, nullptr, (void* a, void* b), a, b)
REPLACE(always_woken, pthread_barrier_wait, nullptr, (void* a), a)
// clang-format on
