#include "agent/lifecycle.h"

#include <pthread.h>

#include <cstdlib>
#include <mutex>

#include "agent/beats.h"
#include "agent/buffers.h"
#include "agent/notices.h"
#include "agent/part.h"
#include "agent/sampled_gpus.h"
#include "agent/settings.h"
#include "agent/stream.h"
#include "agent/visiting.h"
#include "base/variables.h"

// NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
extern "C" [[gnu::weak]] void __lsan_do_leak_check();

// A launcher reads this from outside, so that it can refuse a second attach at once.
WAVEPROF_EXPORT constinit std::atomic<bool> waveprof_agent_is_recording = false;

namespace waveprof::agent {

namespace {

constexpr size_t kMaxListeners = 32;

constinit Listener* all_listeners[kMaxListeners] = {};
constinit std::atomic<size_t> listener_count = 0;
constinit Mutex listeners_mutex;
constinit std::atomic<bool> environment_read = false;
constinit std::atomic<bool>& recording = waveprof_agent_is_recording;
constinit bool is_visit = false;
constinit pid_t recorded_pid = 0;
constinit std::atomic<void (*)()> exit_flusher = nullptr;

// A leak checker stops its process's threads by ptrace, and fails if one has a tracer already.
void announce_leak_checker() {
  if (__lsan_do_leak_check != nullptr)
    notices::post(capture::Notice::Kind::kTracesItself, getpid(), 0);
}

void stay_out_of_child() {
  notices::post(capture::Notice::Kind::kForkedConfined, recorded_pid, 0);
  recording = false;
  Stream::forget_all();
  part::forget();
  forget_collection();
}

void on_fork_in_child() {
  const KeptErrno kept;
  if (is_confined()) return stay_out_of_child();
  recorded_pid = getpid();
  announce_leak_checker();
  listeners_mutex.reset_after_fork();
  restart_thread_tracking_after_fork();
  Stream::forget_all();
  part::restart_after_fork();
  buffers::reset();
  if (recording) restart_collection_after_fork();
  for (Listener* listener : listeners()) listener->forked();
}

void close_part_at_once() {
  void (*flush)() = exit_flusher;
  // A child of vfork has its parent's memory, and must leave that alone.
  if (!recording || is_confined() || getpid() != recorded_pid) return;
  if (flush != nullptr) flush();
  withdraw_vote();
  part::close();
}

bool start() {
  if (setting(variable::kFolder) == nullptr || setting(variable::kLaunch) == nullptr) return false;
  if (is_recording_over()) return false;
  const KeptErrno kept;
  static constinit bool hooked = false;
  if (!hooked) {
    hooked = true;
    prepare_thread_tracking();
    pthread_atfork(nullptr, nullptr, on_fork_in_child);
    std::at_quick_exit(close_part_at_once);
  }
  switches.use_counter = number_setting(variable::kUseCounter, 0) != 0;
  buffers::reset();
  if (!part::begin()) return false;
  notices::open();
  is_visit |= is_monitored() || setting(variable::kLeavesAfterPeriods) != nullptr;
  announce_leak_checker();
  configure_ranges();
  begin_collection();
  recorded_pid = getpid();
  recording = true;
  make_way_if_profiling();
  for (Listener* listener : listeners()) listener->started();
  return true;
}

void close_part() {
  for (Listener* listener : listeners()) listener->stopping();
  if (capture::PartHeader* header = part::open_header()) {
    std::atomic_ref(header->flags) &= ~capture::PartHeader::kBuffersRecords;
  }
  if (is_confined()) return;
  if (getpid() == recorded_pid) withdraw_vote();
  part::close();
}

[[gnu::constructor(101)]] void on_load() {
  const KeptErrno kept;
  if (active()) pass_preload_to_ranks();
}

// Recording goes on after this, since later destructors may still open and close ranges.
[[gnu::destructor(101)]] void on_exit() {
  if (recording) close_part();
}

}  // namespace

bool active() {
  if (!environment_read.load(std::memory_order_relaxed) && !environment_read.exchange(true)) {
    load_settings_from_environment();
    start();
  }
  return recording.load(std::memory_order_relaxed);
}

bool is_visiting() {
  return is_visit;
}

void count_starting_collector(int change) {
  if (capture::NoticeBoard* board = notices::board()) board->starting_collectors += change;
}

pid_t own_pid() {
  return recorded_pid;
}

void set_exit_flusher(void (*flush)()) {
  exit_flusher = flush;
}

std::span<Listener* const> listeners() {
  return {all_listeners, recording ? listener_count.load() : 0};
}

void add_listener(Listener& listener) {
  const bool started = active();
  {
    const std::lock_guard lock(listeners_mutex);
    if (listener_count == kMaxListeners) return warn("too many collectors; one is left out");
    all_listeners[listener_count] = &listener;
    ++listener_count;
  }
  if (started) listener.started();
}

}  // namespace waveprof::agent

using namespace waveprof::agent;

int waveprof_agent_attach(const char* settings) {
  if (active()) return EBUSY;
  load_settings_from_block(settings);
  is_visit = true;
  return start() ? 0 : EIO;
}

void waveprof_agent_detach() {
  if (!active()) return;
  const KeptErrno kept;
  end_collection();
  close_part();
  recording = false;
  part::abandon();
  buffers::expire_all();
}

// Shells and Python's worker processes end this way as a matter of course. Everything that they
// recorded is in the files, so their parts are whole unless a collector still buffers records.
extern "C" WAVEPROF_EXPORT void _exit(int status) {
  close_part_at_once();
  for (;;) syscall(SYS_exit_group, status);
}

extern "C" WAVEPROF_EXPORT void _Exit(int status) noexcept {
  _exit(status);
}
