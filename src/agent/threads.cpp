// Tells listeners and streams when threads start and end.
#include <pthread.h>
#include <threads.h>

#include <csignal>

#include "agent/guards.h"
#include "agent/lifecycle.h"
#include "agent/next_function.h"
#include "agent/notices.h"
#include "agent/stream.h"

namespace waveprof::agent {

WAVEPROF_THREAD_LOCAL uint32_t blocked_with_sample_signal = 0;

namespace {

using ThreadFunction = void* (*)(void*);

struct ThreadStart {
  ThreadFunction function;
  void* argument;
  uint32_t blocked_with_sample_signal;
};

// What a new thread has yet to pick up. It is not on the heap, because a thread that calls free()
// gets an arena of 64 MB.
struct Parcel {
  std::atomic<bool> is_taken;
  ThreadStart start;
};
constinit Parcel parcels[1024] = {};

constinit NextFunction<int(pthread_t*, const pthread_attr_t*, ThreadFunction, void*)> create_thread(
    "pthread_create");
constinit pthread_key_t end_key{};
WAVEPROF_THREAD_LOCAL bool end_announced = false;

// Runs again if a later destructor of the thread writes more records.
void on_thread_end(void* /*unused*/) {
  if (!end_announced) {
    end_announced = true;
    for (Listener* listener : listeners()) listener->thread_ending();
  }
  Stream::close_all();
}

// Null if that many threads have not run yet. The new one then goes unannounced.
Parcel* take_parcel() {
  for (Parcel& parcel : parcels) {
    if (!parcel.is_taken && !parcel.is_taken.exchange(true)) return &parcel;
  }
  return nullptr;
}

ThreadStart announce_start(void* stored) {
  const KeptErrno kept;
  auto& parcel = *static_cast<Parcel*>(stored);
  const ThreadStart start = parcel.start;
  parcel.is_taken = false;
  blocked_with_sample_signal = start.blocked_with_sample_signal;
  watch_thread_end();
  if (!is_confined()) {
    notices::post(capture::Notice::Kind::kThreadStarted, model::index_of(this_thread()),
                  reinterpret_cast<uint64_t>(start.function));
  }
  for (Listener* listener : listeners()) listener->thread_started();
  return start;
}

// Ends in a tail call, so that the thread's stack is as it would be without the agent.
void* run_thread(void* stored) {
  const ThreadStart start = announce_start(stored);
  return start.function(start.argument);
}

}  // namespace

void prepare_thread_tracking() {
  pthread_key_create(&end_key, on_thread_end);
}

void restart_thread_tracking_after_fork() {
  for (Parcel& parcel : parcels) {
    if (parcel.is_taken) parcel.is_taken = false;
  }
}

void watch_thread_end() {
  pthread_setspecific(end_key, &end_key);
}

bool start_background_thread(ThreadFunction work, void* argument) {
  // The thread inherits the mask. sigfillset() leaves out libc's own signals, which setuid() needs.
  sigset_t all;
  sigset_t previous;
  sigfillset(&all);
  syscall(SYS_rt_sigprocmask, SIG_SETMASK, &all, &previous, sizeof(uint64_t));
  pthread_t thread{};
  const bool started = create_thread(&thread, nullptr, work, argument) == 0;
  syscall(SYS_rt_sigprocmask, SIG_SETMASK, &previous, nullptr, sizeof(uint64_t));
  return started && pthread_detach(thread) == 0;
}

}  // namespace waveprof::agent

extern "C" WAVEPROF_EXPORT int pthread_create(pthread_t* thread, const pthread_attr_t* attributes,
                                              void* (*function)(void*), void* argument) noexcept {
  using namespace waveprof::agent;
  Parcel* parcel = active() ? take_parcel() : nullptr;
  if (parcel == nullptr) return create_thread(thread, attributes, function, argument);
  parcel->start = {function, argument, blocked_with_sample_signal};
  const int error = create_thread(thread, attributes, run_thread, parcel);
  if (error != 0) parcel->is_taken = false;
  return error;
}

// libc's version does not go through pthread_create, so its threads would go unseen.
extern "C" WAVEPROF_EXPORT int thrd_create(thrd_t* thread, thrd_start_t function, void* argument) {
  // thrd_join() takes the low half of the result.
  const auto start = reinterpret_cast<void* (*)(void*)>(reinterpret_cast<void (*)()>(function));
  const int error = pthread_create(thread, nullptr, start, argument);
  return error == 0 ? thrd_success : error == ENOMEM ? thrd_nomem : thrd_error;
}
