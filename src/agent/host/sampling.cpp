#include "agent/host/sampling.h"

#include <cstdlib>
#include <cstring>
#include <utility>

#include "agent/host/sample_signal.h"
#include "agent/host/sampler_pool.h"
#include "agent/host/stack_dictionary.h"
#include "agent/host/thread_scanner.h"
#include "agent/lifecycle.h"
#include "base/variables.h"

namespace waveprof::agent::host {
namespace {

WAVEPROF_THREAD_LOCAL ThreadSampler* own_sampler = nullptr;

uint32_t own_tid() {
  return syscall(SYS_gettid);
}

bool on_sample_signal(const siginfo_t& info, const ucontext_t& context) {
  // Urgent data on a socket has another code. An event that was just closed may still signal.
  if (info.si_code != POLL_IN && !TickSignal::sent(info)) return false;
  if (own_sampler == nullptr) own_sampler = pool::find(own_tid());
  if (own_sampler != nullptr) own_sampler->on_signal(info, context);
  return true;
}

class Sampling final : public Listener {
 public:
  void started() override {
    settings_ = SamplingSettings::load();
    running_ = settings_.any();
    if (!running_) return;
    // The settings of a process that was attached to do not come from its environment.
    const char* launch = getenv(variable::kLaunch);
    attached_ = launch == nullptr || std::strcmp(launch, setting(variable::kLaunch)) != 0;
    module_table();
    take_sample_signal(on_sample_signal);
    if (attached_) return start_thread_scanner(settings_);
    thread_started();
  }

  void thread_started() override {
    if (!running_) return;
    start_own_sampler();
    if (own_sampler != nullptr) own_sampler->prepare_signal_stack();
  }

  void thread_ending() override {
    // The scanner would take the thread for a new one.
    if (attached_ && running_) return;
    const BlockedSignals blocked;
    withdraw_signal_stack();
    if (std::exchange(own_sampler, nullptr) != nullptr) pool::release(own_tid());
  }

  void forked() override {
    if (!running_) return;
    keep_sample_signal_after_fork();
    forget_thread_scanner_after_fork();
    module_table().recover_from_fork();
    pool::reset_after_fork(own_sampler, own_tid());
    if (!attached_) return start_own_sampler();
    // Nobody will detach from the child.
    return_sample_signal();
    running_ = false;
  }

  void stopping() override {
    if (!std::exchange(running_, false)) return;
    stop_thread_scanner();
    pool::stop_all();
    if (attached_) return_sample_signal();
  }

 private:
  void start_own_sampler() {
    own_sampler = pool::start(settings_, own_tid(), thread_traits.ordinal);
    if (own_sampler == nullptr) count_loss("threads_not_sampled");
  }

  SamplingSettings settings_;
  bool running_ = false;
  bool attached_ = false;
};

constinit Sampling listener;

}  // namespace

Listener& sampling() {
  return listener;
}

}  // namespace waveprof::agent::host
