// Gives waits their stacks. Now and then it looks at the threads that are blocked, without waking
// them, and once only in each wait. So a thread that runs, or that stays blocked, costs nothing.
//
// Short waits mostly pass between two looks. Their time goes to the thread's next wait of about
// the same length that is seen. Waits of one length are equally likely to be seen wherever they
// are, so each place gets its share, and the total stays exact.
#pragma once

#include <array>
#include <optional>
#include <span>
#include <unordered_map>

#include "launch/host/task_tree.h"

namespace waveprof::launch {

class WaitStacks {
 public:
  using Stretch = CollectionLog::Stretch;

  WaitStacks(HostRun& run, SampleLedger& ledger, TaskTree& tree)
      : run_(run), ledger_(ledger), tree_(tree) {}

  void begins(uint32_t tid);
  // Writes the `collected` parts of a wait and returns true, if it was seen.
  bool ends(uint32_t tid, Stretch wait, std::span<const Stretch> collected);
  // Before the tree forgets the thread.
  void forget(Task task);
  void look_now_and_then(model::Time now);

 private:
  // By the number of bits in a wait's nanoseconds.
  using ByLength = std::array<uint32_t, 29>;

  struct Look {
    Stretch time;  // in which the thread's memory was read
    Frames frames;
    std::string_view cause;
    uint32_t holder_tid = 0;
  };

  struct Waiter {
    bool needs_a_look = false;
    std::optional<Look> look;  // in its present wait
    model::Time last_look = 0;
    uint32_t seen_waits = 0;
    ByLength unseen_ns{};
    ThreadStacks stacks;  // apart from those of its samples, which must not show where it waits
  };

  std::optional<Look> look_at(FollowedThread& thread, Waiter& waiter);
  void look_for_gil(const FollowedThread& thread, uint64_t futex, Look& look);
  uint32_t take_unseen(const FollowedThread& thread, Waiter& waiter, size_t length);

  HostRun& run_;
  SampleLedger& ledger_;
  TaskTree& tree_;
  std::unordered_map<uint32_t, Waiter> waiters_;
  std::unordered_map<uint32_t, ByLength> left_by_ended_threads_;  // by process
  model::Time next_look_ = 0;
  double phase_ = 0;
};

}  // namespace waveprof::launch
