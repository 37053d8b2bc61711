// The collector's entry points. The driver loads this library, named by CUDA_INJECTION64_PATH, from
// inside cuInit. A launcher that attaches loads it itself.
#include <cstdlib>
#include <mutex>

#include "agent/agent.h"
#include "agent/cuda/activity.h"
#include "agent/cuda/launches.h"
#include "agent/cuda/libraries.h"
#include "agent/cuda/migration.h"
#include "agent/cuda/session.h"
#include "agent/cuda/visits.h"
#include "agent/operators/operators.h"
#include "agent/pauses.h"
#include "agent/visiting.h"

namespace waveprof::cuda {
namespace {

constexpr useconds_t kFlushIntervalMicroseconds = 100'000;

// Has one session, which lasts until the process ends.
class Resident final : public agent::Listener {
 public:
  void start() {
    begin_session();
    running_ = true;
    agent::add_listener(*this);
    agent::follow_other_processes();
    set_tracing(agent::collecting());
    agent::start_background_thread(flush_periodically, this);
  }

  // A forked child has none of CUPTI's threads, and may not use CUDA.
  void forked() override { running_ = false; }

  void collecting_changed(bool collecting) override {
    if (!running_ || !has_session()) return;
    try {
      if (!collecting) agent::record_collecting(false);
      set_tracing(collecting);
      if (collecting) agent::record_collecting(true);
    } catch (const Failure& failure) {
      agent::warn(failure.what());
    }
  }

  void stopping() override {
    if (!running_.exchange(false) || !has_session()) return;
    const std::lock_guard lock(flush_mutex_);
    if (measures_kernels()) stop_measuring(nullptr);
    finish_activity();
    count_unseen_migration();
    if (still_receives_activity()) return;
    agent::count_loss("processes_with_gpu_work_missing");
    agent::warn(
        "another profiler in this process took over CUPTI's records, so GPU work is missing from "
        "then on. Turn that one off");
  }

 private:
  static void* flush_periodically(void* argument) {
    auto& resident = *static_cast<Resident*>(argument);
    while (true) {
      usleep(kFlushIntervalMicroseconds);
      if (resident.running_ && has_session()) watch_libraries();
      const std::lock_guard lock(resident.flush_mutex_);
      if (!resident.running_ || !has_session()) return nullptr;
      keep_session();
    }
  }

  std::atomic<bool> running_{false};
  std::mutex flush_mutex_;
};

Resident resident;
std::atomic<bool> has_started = false;

void start() {
  waveprof_watch_operators();
  try {
    start_measuring();
    if (agent::is_visiting() && !measures_kernels()) return start_visiting(true);
    resident.start();
    // The agent's own exit handler is older than CUDA's, and so would run after CUDA has gone.
    std::atexit([] { resident.stopping(); });
  } catch (const Failure& failure) {
    agent::count_loss("processes_with_gpu_work_missing");
    agent::warn(std::string("GPU work is not recorded: ") + failure.what());
  }
}

}  // namespace
}  // namespace waveprof::cuda

using namespace waveprof;

extern "C" WAVEPROF_EXPORT int InitializeInjection() {
  if (agent::active() && !cuda::has_started.exchange(true)) cuda::start();
  return 1;
}

extern "C" WAVEPROF_EXPORT void waveprof_cuda_attach() {
  if (!cuda::has_started.exchange(true)) cuda::start_visiting(false);
}
