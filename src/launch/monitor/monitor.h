// Lets a recording stay on for days. Stacks are sampled all the time, into a ring. Tracing is on
// only for a few steps now and then, and from the moment at which a step is late. Each such stretch
// is copied out of the ring.
#pragma once

#include <deque>
#include <map>
#include <optional>

#include "launch/host/host_run.h"
#include "launch/monitor/shelf.h"
#include "launch/monitor/step_clock.h"
#include "launch/observer.h"

namespace waveprof::launch {

class Monitor final : public Watcher {
 public:
  Monitor(HostRun& run, Observer& observer);

  void start(Observation& observation, uint32_t pid) override;
  uint64_t poll(Observation& observation) override;
  void finish(Observation& observation) override;
  // Once the launcher's part is finished, and before the others are.
  void save_the_rest(bool has_failed);

 private:
  // The surest kind of beat comes first.
  struct Source {
    capture::Beat::Kind kind;
    uint32_t pid;

    bool operator==(const Source&) const = default;
    bool operator<(const Source& other) const {
      return kind != other.kind ? kind > other.kind : pid < other.pid;
    }
  };
  struct Pulse {
    StepClock clock;
    uint32_t tid = 0;
  };

  void take_beat(const capture::Beat& beat);
  void choose_source(model::Time now);
  bool is_late(model::Time from, uint64_t gap_ns) const;
  void note_late_step(model::Time from, uint64_t gap_ns, model::Time now);
  void look_for_stall_without_beats(model::Time now);
  bool is_routine_due(model::Time now) const;
  bool is_open_one_whole(model::Time now) const;
  void begin_tracing(model::Time now);
  void await_collectors(model::Time now);
  void close_stretch(model::Time now);
  void queue(const Stretch& stretch);
  void save_next();
  void sweep(model::Time now);

  HostRun& run_;
  Observer& observer_;
  Monitoring request_;
  Shelf shelf_;
  uint32_t pid_ = 0;

  std::map<Source, Pulse> pulses_;
  std::optional<Source> followed_;
  model::Time next_choice_ = 0;

  std::optional<Stretch> open_;
  model::Time counts_from_ = 0;  // steps of the open stretch that begin later are counted
  uint64_t steps_ = 0;           // in the open stretch, or since the last routine one
  uint64_t untraced_steps_ = 0;
  std::deque<Stretch> closed_;  // and not yet saved
  model::Time last_end_ = 0;
  model::Time last_stall_kept_ = 0;

  model::Time traced_from_ = 0;
  model::Time ready_at_ = 0;
  model::Time traced_until_ = 0;
  bool has_traced_steps_ = false;
  model::Time next_routine_ = 0;
  model::Time next_traced_delay_ = 0;
  uint64_t last_traced_delay_ns_ = 0;

  std::vector<std::string> ended_parts_;
  model::Time next_sweep_ = 0;
};

}  // namespace waveprof::launch
