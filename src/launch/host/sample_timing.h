// Decides when the rings are read next.
//
// A sample holds all that a shallow native stack needs, so those can wait. Python's frames, and the
// outer part of a deep stack, are read from the thread's memory and must be read at once. Having
// the kernel wake us would double what a sample costs the program. But a running thread's next
// sample comes one period after its last, so we are awake by then.
#pragma once

#include <span>
#include <unordered_map>

#include "launch/host/perf_rings.h"
#include "launch/host/task_tree.h"

namespace waveprof::launch {

class SampleTiming {
 public:
  SampleTiming(int64_t period_ns, const PerfRings& rings, TaskTree& tree);

  void runs(const FollowedThread& thread) { running_[thread.cpu] = thread.task.tid; }
  void leaves(const FollowedThread& thread, model::Time time, bool is_preempted);
  // Returns when the rings should be read, or a descriptor is ready.
  void wait(std::span<pollfd> descriptors);

 private:
  struct Expected {
    model::Time time;
    FollowedThread* thread;
  };

  Expected next_urgent_sample(model::Time now);
  bool may_spin(const FollowedThread& thread, model::Time now) const;
  void spin_until_sampled(const Expected& sample);

  int64_t period_ns_;
  const PerfRings& rings_;
  TaskTree& tree_;
  size_t usable_cpus_ = 1;
  std::unordered_map<uint32_t, uint32_t> running_;  // the thread on each CPU that has one
  uint32_t displaced_ = 0;
  model::Time urgent_thread_left_ = 0;
  model::Time no_spinning_before_ = 0;
};

}  // namespace waveprof::launch
