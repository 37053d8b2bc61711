// What collectors use inside the target. The core is libwaveprof-agent.so; other collectors are
// libraries that link to it.
//
// Unless a comment says otherwise, every function here may be called from any thread and from a
// signal handler, never calls malloc, is no cancellation point, keeps errno, and does nothing when
// the process is not being recorded. Ids stay valid in a forked child, and
// when the process is attached to again.
#pragma once

#include <atomic>
#include <cstdint>
#include <string_view>

#include "capture/clock.h"
#include "capture/raw_layout.h"
#include "model/entities.h"
#include "model/events.h"

#define WAVEPROF_EXPORT __attribute__((visibility("default")))
// The only kind of thread-local storage whose first use does not allocate. Keep it small: a
// library that arrives by dlopen shares about 1.5 kB of it with all others.
#define WAVEPROF_THREAD_LOCAL __attribute__((tls_model("initial-exec"))) __thread

namespace waveprof::agent {

struct Switches {
  // This process's own flag, or the one that it shares with the rest of the process tree.
  std::atomic<const std::atomic<bool>*> collecting;
  bool use_counter;
  // If set, called on a thread each time it opens or closes a span of a Nesting.
  void (*measure)(uint64_t ticks);
};
WAVEPROF_EXPORT extern Switches switches;

// False while paused, outside a collection period, and when nothing records this process.
inline bool collecting() {
  return switches.collecting.load(std::memory_order_relaxed)->load(std::memory_order_relaxed);
}

inline uint64_t ticks() {
  return capture::read_ticks(switches.use_counter);
}
using capture::nanoseconds;

// Whether this process is being recorded, paused or not. Starts the agent if its constructor has
// not run yet, so the first call must not be in a signal handler.
WAVEPROF_EXPORT bool active();

// What the launcher passed as `name`, which starts with WAVEPROF_; null if nothing. The target
// cannot change it by editing its environment.
WAVEPROF_EXPORT const char* setting(std::string_view name);
WAVEPROF_EXPORT int64_t number_setting(std::string_view name, int64_t otherwise);

// A path for a collector's own file: this part's, without a suffix. The launcher keeps such files.
WAVEPROF_EXPORT const char* part_path();

// Known text costs a hash and no lock. New text and define() take a lock with signals blocked.
WAVEPROF_EXPORT model::StringId intern(std::string_view text);
WAVEPROF_EXPORT uint32_t define_row(model::Table table, const void* row, size_t bytes);
WAVEPROF_EXPORT void define_module(const capture::Module& module);

// Adds a catalog row, whose ProcessId is left out. Each call gives a new id, so keep it. A later
// row with the same key adds to the earlier: that is how a thread, stream or device is renamed.
template <class Row>
typename Row::Id define(const Row& row) {
  return typename Row::Id{define_row(Row::kTable, &row, sizeof row)};
}

// In an agent's rows, a ThreadId is the system's id of the thread.
WAVEPROF_EXPORT model::ThreadId this_thread();

enum class Clock { kNanoseconds, kTicks };
WAVEPROF_EXPORT void emit_row(model::Table table, const void* row, size_t bytes, Clock clock);

// Commits an event, whether or not collecting(). When the capture is read, GPU work gets its
// thread, range and caller from the Span with the same correlation id, and a Kernel gets its name
// from its symbol. A Span without a thread is the calling thread's.
template <class Row>
void emit(const Row& row, Clock clock = Clock::kNanoseconds) {
  emit_row(Row::kTable, &row, sizeof row, clock);
}

// Shown with the results; `name` is like "cupti_dropped_records".
WAVEPROF_EXPORT void count_loss(std::string_view name, uint64_t count = 1);
WAVEPROF_EXPORT void note(std::string_view text);
// A note that also goes to the target's stderr at once.
WAVEPROF_EXPORT void warn(std::string_view text);
// Says that a collector buffers records until Listener::stopping(), so that a process that ends
// without it (_exit, exec) counts as incomplete.
WAVEPROF_EXPORT void declare_buffered_records();

// As roctxProfilerPause and roctxProfilerResume. Not for signal handlers.
WAVEPROF_EXPORT void pause_collection();
WAVEPROF_EXPORT void resume_collection();
// For a collector whose Listener must hear of pauses in the rest of the process tree. It adds a
// thread.
WAVEPROF_EXPORT void follow_other_processes();

// A collector's view of the process's life. It must never be destroyed.
class Listener {
 public:
  // Recording began: at start-up, on attach, or before this listener was added.
  virtual void started() {}
  // On a thread made by pthread_create, before its function runs.
  virtual void thread_started() {}
  // On a thread that was started so, or that wrote a record.
  virtual void thread_ending() {}
  // In a forked child, on its only thread.
  virtual void forked() {}
  // Called once collecting() has turned true, and before it turns false. If another process turns
  // it, the call comes a moment after, and only where follow_other_processes() was called.
  virtual void collecting_changed(bool /*collecting*/) {}
  // At exit() or on detach: write out what is buffered.
  virtual void stopping() {}

 protected:
  ~Listener() = default;
};

// Call it from a constructor function or from the collector's entry point.
WAVEPROF_EXPORT void add_listener(Listener& listener);

// Starts a detached thread that has all signals blocked and that listeners do not see.
WAVEPROF_EXPORT bool start_background_thread(void* (*work)(void*), void* argument);

}  // namespace waveprof::agent

extern "C" {
// For attaching to a running process. `settings` holds NAME=value strings, each ended by a zero
// byte, and then an empty one. Returns 0 on success. A process can be attached to again.
WAVEPROF_EXPORT int waveprof_agent_attach(const char* settings);
WAVEPROF_EXPORT void waveprof_agent_detach();
}
