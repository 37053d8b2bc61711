// One thread's totals for each path of calls, in a fixed amount of memory.
//
// enter() and leave() belong to the thread and use general registers only. The rest, in
// call_tree_flush.cpp, takes a lock. finish_all() reads the trees of threads that still run, so
// their calls of that very moment may be missed.
#pragma once

#include <cstdint>

#include "model/ids.h"

namespace waveprof::agent::probes {

class CallTree {
 public:
  static CallTree* create();  // null without memory
  void destroy();

  // Returns the call's node, which is never 0; `parent` is 0 for an outermost call.
  uint32_t enter(uint32_t parent, model::StringId name, uint64_t now);
  // Returns whether flush() is due.
  bool leave(uint32_t index, uint64_t duration, uint64_t now);
  // Writes what was added since the last time, so that a killed process keeps most of it.
  void flush();

  static void finish_all();
  static void forget_all();

 private:
  static constexpr uint32_t kMaxNodes = 1 << 17;
  // Beyond either limit, calls are kept under their function alone.
  static constexpr uint32_t kMaxPathNodes = kMaxNodes / 2;
  static constexpr uint32_t kMaxDepth = 256;
  static constexpr uint32_t kBucketBits = 14;
  static constexpr uint32_t kOverflow = 1;  // the node of calls that find no room at all

  struct Totals {
    uint64_t calls;
    uint64_t ticks;
    uint64_t min_ticks;
    uint64_t max_ticks;
    unsigned __int128 squared_ticks;

    void add(uint64_t duration);
  };

  struct Node {
    uint32_t parent;
    model::StringId name;
    uint32_t next_in_bucket;
    uint32_t depth;
    uint64_t open_since;
    uint32_t open_calls;
    model::ScopeId scope;
    Totals totals;
  };

  uint32_t find_or_add(uint32_t parent, model::StringId name);
  void write_totals();
  model::ScopeId scope_of(uint32_t index);

  CallTree* next_ = nullptr;
  model::ThreadId thread_{};
  uint32_t count_ = kOverflow + 1;
  uint64_t flattened_calls_ = 0;
  uint64_t flush_at_ = 0;
  uint64_t flush_interval_ = 0;
  // Fresh pages are zero, and only those in use are touched.
  uint32_t buckets_[1 << kBucketBits];
  Node nodes_[kMaxNodes];
};

// Durations are converted by how far both clocks have come since start_tick_rate().
void start_tick_rate();
uint64_t to_nanoseconds(uint64_t ticks);

}  // namespace waveprof::agent::probes
