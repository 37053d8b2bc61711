// Joins and barriers. They are apart from the locks, so that tracing them leaves the far more
// frequent lock calls alone.
#include <pthread.h>

#include "agent/runtimes/timed_wait.h"
#include "base/variables.h"

using namespace waveprof;
using namespace waveprof::agent;

namespace {

constinit bool barriers_wanted = false;
constinit bool joins_wanted = false;

// Call graphs number threads in order of creation, so those that record nothing must be known too.
class ThreadList final : public Listener {
  void thread_started() override {
    define(waveprof::model::Thread{.tid = waveprof::model::index_of(this_thread())});
  }
};
constinit ThreadList thread_list;

__attribute__((constructor)) void configure() {
  if (!active()) return;
  add_listener(thread_list);
  barriers_wanted = number_setting(variable::kPthreadBarriers, 0) != 0;
  joins_wanted = number_setting(variable::kPthreadJoin, 0) != 0;
}

}  // namespace

extern "C" WAVEPROF_EXPORT int pthread_barrier_wait(pthread_barrier_t* barrier) noexcept {
  static constinit Wrapped function("pthread_barrier_wait");
  return timed(barriers_wanted, function, barrier);
}

extern "C" WAVEPROF_EXPORT int pthread_join(pthread_t thread, void** result) {
  static constinit Wrapped function("pthread_join");
  return timed(joins_wanted, function, thread, result);
}
