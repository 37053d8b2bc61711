// A thread of ours makes every call of CUPTI here. Listeners only tell it what is wanted: after an
// attach they run on a thread of the program, which may be holding one of the driver's locks.
#include "agent/cuda/visits.h"

#include <sys/prctl.h>

#include <chrono>
#include <condition_variable>
#include <cstdlib>
#include <mutex>
#include <utility>

#include "agent/agent.h"
#include "agent/beats.h"
#include "agent/cuda/activity.h"
#include "agent/cuda/call_gate.h"
#include "agent/cuda/libraries.h"
#include "agent/cuda/runtime_beats.h"
#include "agent/cuda/session.h"
#include "agent/operators/operators.h"
#include "agent/pauses.h"
#include "agent/visiting.h"
#include "capture/hold_board.h"

// The launcher reads this from outside, and detaches once it is false.
WAVEPROF_EXPORT constinit std::atomic<bool> waveprof_cuda_is_visiting = false;

namespace waveprof::cuda {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr auto kTurn = 100ms;
constexpr auto kPatience = 3s;

// Shutting an older one down crashes programs that use graphs.
void require_cupti_that_can_leave() {
  constexpr uint32_t kCuda12Dot6 = 24;
  if (cupti_version() >= kCuda12Dot6) return;
  throw Failure(cupti_path() + " cannot safely leave a running program; that takes CUDA 12.6");
}

// The threads that CUPTI starts meanwhile inherit it.
class UnheldName {
 public:
  UnheldName() {
    prctl(PR_GET_NAME, before_);
    prctl(PR_SET_NAME, capture::kUnheldThread);
  }
  UnheldName(const UnheldName&) = delete;
  UnheldName& operator=(const UnheldName&) = delete;
  ~UnheldName() { prctl(PR_SET_NAME, before_); }

 private:
  char before_[16] = {};
};

class Visitor final : public agent::Listener {
 public:
  void start(bool begins_at_once) {
    put_up_gate();
    agent::add_listener(*this);
    if (begins_at_once) {
      const UnheldName name;
      take_turn();
    }
    agent::start_background_thread(work, this);
  }

  void started() override {
    if (is_forked_) return;
    agent::follow_other_processes();
    is_new_recording_ = true;
    want(agent::collecting());
  }

  // A forked child has none of our threads or CUPTI's, and may not use CUDA.
  void forked() override {
    is_forked_ = true;
    waveprof_cuda_is_visiting = false;
  }

  void collecting_changed(bool collecting) override {
    if (is_forked_) return;
    want(collecting);
    if (collecting) return;
    std::unique_lock lock(mutex_);
    changed_.wait_for(lock, kPatience, [] { return !waveprof_cuda_is_visiting; });
  }

  void at_exit() {
    if (is_forked_ || !turn_mutex_.try_lock_for(kPatience)) return;
    if (has_session()) finish_activity();
    has_exited_ = true;
    turn_mutex_.unlock();
  }

 private:
  static void* work(void* self) {
    const UnheldName name;
    for (auto& visitor = *static_cast<Visitor*>(self);;) {
      visitor.take_turn();
      visitor.wait_for_turn();
    }
  }

  void want(bool is_wanted) {
    const std::lock_guard lock(mutex_);
    is_wanted_ = is_wanted;
    if (is_wanted && !std::exchange(is_awaited_, true)) agent::count_starting_collector(1);
    has_news_ = true;
    changed_.notify_all();
  }

  void wait_for_turn() {
    std::unique_lock lock(mutex_);
    waveprof_cuda_is_visiting = has_session();
    if (!has_news_ && std::exchange(is_awaited_, false)) agent::count_starting_collector(-1);
    changed_.notify_all();
    const auto take_news = [this] { return std::exchange(has_news_, false); };
    if (has_session()) {
      changed_.wait_for(lock, kTurn, take_news);
    } else {
      changed_.wait(lock, take_news);
    }
  }

  void take_turn() {
    const std::lock_guard lock(turn_mutex_);
    if (has_exited_) return;
    try {
      if (is_new_recording_.exchange(false)) prepare_recording();
      if (is_wanted_ && !is_tracing_) arrive();
      if (!is_wanted_ && std::exchange(is_tracing_, false)) agent::record_collecting(false);
      if (!is_tracing_ && has_session()) try_to_leave();
      if (!has_session()) return;
      watch_libraries();
      keep_session();
    } catch (const Failure& failure) {
      agent::count_loss("processes_with_gpu_work_missing");
      agent::note(std::string("GPU work is not recorded: ") + failure.what());
    }
  }

  // The agent's own exit handler may be older than CUDA's, and so run after CUDA has gone.
  void prepare_recording();

  void arrive() {
    is_tracing_ = true;
    next_try_ = {};
    between_tries_ = 4s;
    discard_activity(false);
    if (!has_session()) {
      require_cupti_that_can_leave();
      waveprof_cuda_is_visiting = true;
      begin_session();
      describe_devices();
    }
    set_tracing(true);
    agent::record_collecting(true);
  }

  // Each try can hold the program up, so they become rare.
  void try_to_leave() {
    if (Clock::now() < next_try_) return;
    next_try_ = Clock::now() + between_tries_;
    between_tries_ *= 2;
    if (!try_to_end_session()) discard_activity(true);
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  bool has_news_ = false;
  bool is_awaited_ = false;  // by the launcher
  std::atomic<bool> is_wanted_ = false;
  std::atomic<bool> is_new_recording_ = false;
  std::atomic<bool> is_forked_ = false;

  std::timed_mutex turn_mutex_;
  bool has_exited_ = false;
  bool is_tracing_ = false;
  Clock::time_point next_try_;
  Clock::duration between_tries_{};
};

Visitor& visitor() {
  static auto* const instance = new Visitor;
  return *instance;
}

void Visitor::prepare_recording() {
  [[maybe_unused]] static const int registered = std::atexit([] { visitor().at_exit(); });
  waveprof_watch_operators();
  if (agent::is_monitored()) beat_in_runtime_calls();
}

}  // namespace

void start_visiting(bool begins_at_once) {
  visitor().start(begins_at_once);
}

}  // namespace waveprof::cuda
