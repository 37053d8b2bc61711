#include "launch/host/sampler_thread.h"

#include <sys/eventfd.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <thread>

#include "base/error.h"
#include "capture/clock.h"
#include "launch/host/perf_sampler.h"
#include "launch/host/stopping_sampler.h"
#include "launch/signal_relay.h"

namespace waveprof::launch {
namespace {

constexpr uint64_t kSecond = 1'000'000'000;

// From Linux 6.12 on, a thread that asks for short turns gets a busy CPU sooner. It gets no more.
void ask_for_prompt_wake_ups() {
  struct {
    uint32_t size;
    uint32_t policy;
    uint64_t flags;
    int32_t nice;
    uint32_t priority;
    uint64_t runtime_ns;
    uint64_t deadline_ns;
    uint64_t period_ns;
  } scheduling{};
  if (syscall(SYS_sched_getattr, 0, &scheduling, sizeof scheduling, 0) == 0 &&
      scheduling.policy == SCHED_OTHER) {
    scheduling.runtime_ns = 300'000;
    syscall(SYS_sched_setattr, 0, &scheduling, 0);
  }
  prctl(PR_SET_TIMERSLACK, 1);
}

class SamplerThread final : public Watcher {
 public:
  explicit SamplerThread(HostRun& run) : run_(run), stop_(eventfd(0, EFD_CLOEXEC)) {}
  SamplerThread(const SamplerThread&) = delete;
  SamplerThread& operator=(const SamplerThread&) = delete;

  ~SamplerThread() override {
    stop_thread();
    close(stop_);
  }

  void start(Observation& observation, uint32_t pid) override {
    choose_sampler(observation.catalog(), pid);
    if (sampler_ == nullptr) return;
    const SignalsBlocked blocked;
    try {
      thread_ = std::thread([this] { work(); });
    } catch (const std::system_error& error) {
      observation.catalog().count_loss("threads_not_sampled");
      fail("nothing was sampled, as the launcher could not start a thread: {}", error.what());
    }
  }

  uint64_t poll(Observation& observation) override {
    constexpr uint64_t kIntervalNs = 50'000'000;
    run_.reports.refresh();
    if (sampler_ != nullptr) sampler_->hand_over(observation);
    return kIntervalNs;
  }

  void finish(Observation& observation) override {
    if (sampler_ == nullptr) return;
    stop_thread();
    sampler_->hand_over(observation);
    sampler_->finish(observation);
    sampler_.reset();
    if (failure_.empty()) return;
    observation.catalog().add_note("sampling ended early: " + failure_);
    observation.catalog().mark_incomplete();
  }

 private:
  void choose_sampler(model::Catalog& catalog, uint32_t pid) {
    const StackSampling& sampling = run_.sampling;
    const bool wants_stacks = sampling.clock_period_ns() != 0;
    if (!wants_stacks && !sampling.off_cpu && sampling.overflow_event.period == 0) return;
    try {
      sampler_ = make_perf_sampler(run_, pid);
    } catch (const Error& error) {
      if (sampling.off_cpu) {
        const char* what = wants_stacks
                               ? "blocked time is estimated, and waits for a CPU were not recorded"
                               : "time off the CPU was not recorded";
        catalog.add_note(fmt::format("{}, as {}", what, error.what()));
      }
      if (sampling.overflow_event.period != 0) {
        catalog.count_loss("threads_without_overflow_samples");
      }
      if (wants_stacks) sampler_ = make_stopping_sampler(run_, pid);
    }
    run_.has_sampled = wants_stacks;
  }

  void work() {
    sigset_t faults;
    sigemptyset(&faults);
    sigaddset(&faults, SIGBUS);  // see code_files.cpp
    pthread_sigmask(SIG_UNBLOCK, &faults, nullptr);
    ask_for_prompt_wake_ups();
    try {
      while (sampler_->work(stop_)) continue;
      sampler_->wind_up();
    } catch (const std::exception& error) {
      failure_ = error.what();
    }
  }

  void stop_thread() {
    if (!thread_.joinable()) return;
    eventfd_write(stop_, 1);
    thread_.join();
  }

  HostRun& run_;
  int stop_;
  std::unique_ptr<Sampler> sampler_;
  std::thread thread_;
  std::string failure_;
};

}  // namespace

void wait_until(model::Time time, std::span<pollfd> descriptors) {
  const uint64_t delay = time - std::min(time, capture::nanoseconds());
  const timespec timeout{static_cast<time_t>(delay / kSecond), static_cast<long>(delay % kSecond)};
  ppoll(descriptors.data(), descriptors.size(), &timeout, nullptr);
}

std::shared_ptr<Watcher> make_sampler_thread(HostRun& run) {
  return std::make_shared<SamplerThread>(run);
}

}  // namespace waveprof::launch
