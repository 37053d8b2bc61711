// Waits for pthread locks. A lock is tried first, and only if that fails is the wait timed, so a
// lock that nobody contends for costs a few nanoseconds and leaves no record.
#include <pthread.h>

#include "agent/runtimes/timed_wait.h"
#include "base/variables.h"

namespace waveprof::agent {
namespace {

struct Wanted {
  bool mutexes;
  bool rw_locks;
  bool spin_locks;
  bool uncontended;
};
constinit Wanted wanted{};

__attribute__((constructor)) void configure() {
  if (!active()) return;
  const auto is_on = [](const char* name) { return number_setting(name, 0) != 0; };
  wanted = {is_on(variable::kPthreadLocks), is_on(variable::kPthreadRwLocks),
            is_on(variable::kPthreadSpinLocks), is_on(variable::kPthreadUncontended)};
}

template <class Lock, class... Rest>
int acquire(bool is_wanted, Wrapped& function, Wrapped& attempt, Lock* lock, Rest... rest) {
  if (is_wanted && !wanted.uncontended) {
    // Some failures, such as a dead owner's, have taken the lock all the same.
    const int result = attempt.as<int(Lock*)>()(lock);
    if (result != EBUSY) return result;
  }
  return timed(is_wanted, function, lock, rest...);
}

constinit Wrapped mutex_attempt("pthread_mutex_trylock");
constinit Wrapped read_attempt("pthread_rwlock_tryrdlock");
constinit Wrapped write_attempt("pthread_rwlock_trywrlock");
constinit Wrapped spin_attempt("pthread_spin_trylock");

}  // namespace
}  // namespace waveprof::agent

using namespace waveprof::agent;

// NOLINTBEGIN(bugprone-macro-parentheses)
#define WAVEPROF_LOCK(name, Lock, kind, attempt)             \
  extern "C" WAVEPROF_EXPORT int name(Lock* lock) noexcept { \
    static constinit Wrapped function(#name);                \
    return acquire(wanted.kind, function, attempt, lock);    \
  }
#define WAVEPROF_TIMED_LOCK(name, Lock, kind, attempt)                                 \
  extern "C" WAVEPROF_EXPORT int name(Lock* lock, const timespec* deadline) noexcept { \
    static constinit Wrapped function(#name);                                          \
    return acquire(wanted.kind, function, attempt, lock, deadline);                    \
  }
#define WAVEPROF_CLOCK_LOCK(name, Lock, kind, attempt)                                             \
  extern "C" WAVEPROF_EXPORT int name(Lock* lock, clockid_t clock, const timespec* end) noexcept { \
    static constinit Wrapped function(#name);                                                      \
    return acquire(wanted.kind, function, attempt, lock, clock, end);                              \
  }
#define WAVEPROF_NEVER_WAITS(name, Lock, kind)                       \
  extern "C" WAVEPROF_EXPORT int name(Lock* lock) noexcept {         \
    static constinit Wrapped function(#name);                        \
    return timed(wanted.kind && wanted.uncontended, function, lock); \
  }
// NOLINTEND(bugprone-macro-parentheses)

WAVEPROF_LOCK(pthread_mutex_lock, pthread_mutex_t, mutexes, mutex_attempt)
WAVEPROF_TIMED_LOCK(pthread_mutex_timedlock, pthread_mutex_t, mutexes, mutex_attempt)
WAVEPROF_CLOCK_LOCK(pthread_mutex_clocklock, pthread_mutex_t, mutexes, mutex_attempt)
WAVEPROF_NEVER_WAITS(pthread_mutex_trylock, pthread_mutex_t, mutexes)
WAVEPROF_NEVER_WAITS(pthread_mutex_unlock, pthread_mutex_t, mutexes)

WAVEPROF_LOCK(pthread_rwlock_rdlock, pthread_rwlock_t, rw_locks, read_attempt)
WAVEPROF_LOCK(pthread_rwlock_wrlock, pthread_rwlock_t, rw_locks, write_attempt)
WAVEPROF_TIMED_LOCK(pthread_rwlock_timedrdlock, pthread_rwlock_t, rw_locks, read_attempt)
WAVEPROF_TIMED_LOCK(pthread_rwlock_timedwrlock, pthread_rwlock_t, rw_locks, write_attempt)
WAVEPROF_CLOCK_LOCK(pthread_rwlock_clockrdlock, pthread_rwlock_t, rw_locks, read_attempt)
WAVEPROF_CLOCK_LOCK(pthread_rwlock_clockwrlock, pthread_rwlock_t, rw_locks, write_attempt)
WAVEPROF_NEVER_WAITS(pthread_rwlock_tryrdlock, pthread_rwlock_t, rw_locks)
WAVEPROF_NEVER_WAITS(pthread_rwlock_trywrlock, pthread_rwlock_t, rw_locks)
WAVEPROF_NEVER_WAITS(pthread_rwlock_unlock, pthread_rwlock_t, rw_locks)

WAVEPROF_LOCK(pthread_spin_lock, pthread_spinlock_t, spin_locks, spin_attempt)
WAVEPROF_NEVER_WAITS(pthread_spin_trylock, pthread_spinlock_t, spin_locks)
WAVEPROF_NEVER_WAITS(pthread_spin_unlock, pthread_spinlock_t, spin_locks)
