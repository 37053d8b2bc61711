#include "launch/host/sample_timing.h"

#include <sched.h>

#include <algorithm>
#include <utility>

#include "capture/clock.h"
#include "launch/host/sampler.h"

namespace waveprof::launch {
namespace {

constexpr uint64_t kUnhurriedNs = 5'000'000;
constexpr uint64_t kWithoutSamplesNs = 20'000'000;
// A blocked thread may run again at any time, with any part of its period left.
constexpr uint64_t kAfterBlockNs = 300'000;
constexpr uint64_t kAttentionSpanNs = 50'000'000;
// From the end of a sleep until we run, and from a timer's expiry until its sample is written.
constexpr uint64_t kWakeUpNs = 100'000;
constexpr uint64_t kInterruptNs = 40'000;
constexpr uint64_t kEarlyFetchNs = 15'000;
// Spinning takes a fifth of one CPU at most.
constexpr uint64_t kRestPerSpin = 4;

}  // namespace

SampleTiming::SampleTiming(int64_t period_ns, const PerfRings& rings, TaskTree& tree)
    : period_ns_(period_ns), rings_(rings), tree_(tree) {
  cpu_set_t cpus;
  if (sched_getaffinity(0, sizeof cpus, &cpus) == 0) usable_cpus_ = CPU_COUNT(&cpus);
}

void SampleTiming::leaves(const FollowedThread& thread, model::Time time, bool is_preempted) {
  running_.erase(thread.cpu);
  if (!thread.stacks.needs_prompt_reading) return;
  urgent_thread_left_ = time;
  if (is_preempted && static_cast<uint32_t>(sched_getcpu()) == thread.cpu) {
    displaced_ = thread.task.tid;
  }
}

SampleTiming::Expected SampleTiming::next_urgent_sample(model::Time now) {
  Expected next{~model::Time{0}, nullptr};
  // A thread whose CPU we have taken goes on when we sleep.
  FollowedThread* displaced = tree_.find_thread(std::exchange(displaced_, 0));
  if (displaced != nullptr && displaced->running_since == 0) {
    const int64_t used = std::max<int64_t>(displaced->unsampled_ns[displaced->cpu], 0) % period_ns_;
    next = {now + kEarlyFetchNs + period_ns_ - used, displaced};
  }
  for (const auto& [cpu, tid] : running_) {
    FollowedThread* thread = tree_.find_thread(tid);
    if (thread == nullptr || thread->running_since == 0 || !thread->stacks.needs_prompt_reading) {
      continue;
    }
    // One that is overdue fell in the kernel, where it may not have been taken.
    const model::Time period_began = thread->running_since - thread->unsampled_ns[cpu];
    const int64_t passed = std::max<int64_t>(now - kInterruptNs - period_began, 0) / period_ns_;
    const model::Time time = period_began + (passed + 1) * period_ns_;
    if (time < next.time) next = {time, thread};
  }
  return next;
}

bool SampleTiming::may_spin(const FollowedThread& thread, model::Time now) const {
  return now >= no_spinning_before_ && running_.size() < usable_cpus_ &&
         static_cast<uint32_t>(sched_getcpu()) != thread.cpu;
}

// The record appears near the end of the timer's interrupt, in which the thread stands still. So
// the Python frames that were fetched just before it appeared are the ones that the sample found.
void SampleTiming::spin_until_sampled(const Expected& sample) {
  FollowedThread& thread = *sample.thread;
  OutsideMemory& frames = thread.stacks.python_frames;
  frames.fetch();  // the first call after a sleep is slow
  const model::Time started = capture::nanoseconds();
  model::Time now = started;
  model::Time fetched = 0;
  while (!rings_.has_news(thread.cpu) && now < sample.time + kInterruptNs) {
    if (now + kEarlyFetchNs >= sample.time) {
      frames.fetch();
      fetched = now;
    }
    __builtin_ia32_pause();
    now = capture::nanoseconds();
  }
  if (rings_.has_news(thread.cpu)) {
    if (fetched == 0) frames.fetch();
    frames.accept_for(capture::nanoseconds());
  }
  no_spinning_before_ = now + (now - started) * kRestPerSpin;
}

void SampleTiming::wait(std::span<pollfd> descriptors) {
  const model::Time now = capture::nanoseconds();
  if (period_ns_ == 0) return wait_until(now + kWithoutSamplesNs, descriptors);
  model::Time wake = now + kUnhurriedNs;
  if (now < urgent_thread_left_ + kAttentionSpanNs) {
    wake = now + std::min(kUnhurriedNs, std::max<uint64_t>(kAfterBlockNs, period_ns_ / 4));
  }
  const Expected next = next_urgent_sample(now);
  if (next.time > wake + kWakeUpNs) return wait_until(wake, descriptors);
  if (may_spin(*next.thread, next.time)) {
    wait_until(next.time - kWakeUpNs, descriptors);
    const model::Time woken = capture::nanoseconds();
    if (woken + kWakeUpNs < next.time) return;
    if (may_spin(*next.thread, next.time)) return spin_until_sampled(next);
  }
  // On the thread's own CPU, our timer then expires in the same interrupt as the sample's.
  wait_until(std::max(next.time, capture::nanoseconds() + kEarlyFetchNs), descriptors);
}

}  // namespace waveprof::launch
