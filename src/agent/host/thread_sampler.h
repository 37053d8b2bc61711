// Samples one thread, in its own signal handler.
//
// A perf event covers the thread's time in user mode at the rate asked for. Scheduler ticks cover
// its time in the kernel, and all of it where perf events are denied. Both feed nanoseconds to a
// credit for each kind of sample, which is spent in whole periods.
#pragma once

#include <ucontext.h>

#include <cstddef>
#include <span>

#include "agent/guards.h"
#include "agent/host/sample_sources.h"
#include "agent/host/sampling_settings.h"

namespace waveprof::agent::host {

class ThreadSampler {
 public:
  // In a mapping of its own, with its stacks. Null when out of memory. It is never destroyed.
  static ThreadSampler* create();

  // These may be called from any thread.
  void start(const SamplingSettings& settings, uint32_t tid, uint32_t ordinal);
  void stop();
  void release_memory();  // once its thread has ended
  void forget_after_fork();

  // These only from the thread itself.
  void prepare_signal_stack();
  void on_signal(const siginfo_t& info, const ucontext_t& context);

 private:
  struct Workspace;
  struct Credit {
    void add(uint64_t nanoseconds) { balance += nanoseconds; }
    uint32_t spend(const SampleKind& kind);
    bool enabled = false;
    uint64_t balance = 0;
  };

  ThreadSampler() = default;
  std::byte* memory_at(size_t offset);
  void open_clock(uint64_t period);
  uint64_t time_of_clock_signal();
  uint64_t time_of_tick();
  bool is_due(const SampleKind& kind, bool delay_is_cpu_time) const;
  bool wants_clock() const;
  void sample(const siginfo_t& info, const ucontext_t& context);
  std::span<const uint64_t> read_stack(const ucontext_t& context, model::Time started);

  Mutex mutex_;
  const SamplingSettings* settings_ = nullptr;  // null when stopped
  uint32_t tid_ = 0;
  EventSignal clock_;
  EventSignal overflow_;
  TickSignal tick_;
  uint64_t clock_period_ = 0;
  bool in_first_period_ = false;
  bool clock_denied_ = false;
  uint32_t unwanted_signals_ = 0;
  bool had_tick_ = false;
  uint64_t cpu_ns_ = 0;  // accounted for since start()
  Credit cpu_;
  Credit wall_;
  uint32_t overflows_ = 0;  // not yet recorded
  model::Time rest_until_ = 0;
  Workspace* workspace_ = nullptr;
};

}  // namespace waveprof::agent::host
