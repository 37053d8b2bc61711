// Ties GPU work to the thread, range and caller that launched it. The calls that have a correlation
// id are gathered first; then each thread's spans label the calls made inside them; then GPU rows
// look their call up.
#pragma once

#include <span>
#include <vector>

#include "model/events.h"

namespace waveprof::capture {

struct Launch {
  model::Time time;
  uint64_t correlation;
  model::ThreadId thread;
  model::ScopeId range;
  model::ScopeId caller;
};

class Launches {
 public:
  void reserve(size_t count) { launches_.reserve(count); }
  void add(model::Time time, uint64_t correlation, model::ThreadId thread) {
    // Filled in place, as copying a struct that was just written stalls the CPU.
    Launch& launch = launches_.emplace_back();
    launch.time = time;
    launch.correlation = correlation;
    launch.thread = thread;
  }

  void order_by_thread();
  // In order of time.
  std::span<Launch> of_thread(model::ThreadId thread);

  void order_by_correlation();
  const Launch* find(uint64_t correlation);

 private:
  std::vector<Launch> launches_;
  size_t last_found_ = 0;
};

}  // namespace waveprof::capture
