// Learns a program's pace from the times between its beats. A step may have several beats, so the
// usual gap is the one in which most of the time passes, and only gaps like it count as steps.
#pragma once

#include <cstdint>
#include <deque>

#include "model/ids.h"

namespace waveprof::launch {

class StepClock {
 public:
  // Returns the gap that this beat ends. A gap that was traced says nothing of the usual pace.
  uint64_t add_beat(model::Time time, bool was_traced);
  model::Time last_beat() const { return last_beat_; }

  // The rest means nothing until it has seen enough.
  bool knows_pace() const { return usual_ns_ != 0; }
  uint64_t usual_ns() const { return usual_ns_; }
  bool is_step(uint64_t gap_ns) const { return 2 * gap_ns >= usual_ns_; }
  // A gap longer than this is a slow step.
  uint64_t slow_ns() const { return slow_ns_; }

 private:
  void learn();

  model::Time last_beat_ = 0;
  std::deque<uint64_t> gaps_;  // the latest
  uint64_t watched_ns_ = 0;
  model::Time next_lesson_ = 0;
  uint64_t usual_ns_ = 0;
  uint64_t slow_ns_ = 0;
};

}  // namespace waveprof::launch
