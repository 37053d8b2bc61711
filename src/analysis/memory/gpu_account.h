// One GPU's memory as one process uses it, from its events in order of time.
//
// Some of what the driver gives out goes to the framework, and the rest is outside it. Which is
// which shows only at the framework's next request, by how much more it has reserved then. So the
// driver's events wait until that, or until the end.
#pragma once

#include <optional>
#include <unordered_map>

#include "analysis/memory/growth.h"
#include "analysis/memory/level_curve.h"
#include "base/spill_vector.h"
#include "model/curve.h"

namespace waveprof::analysis {

class GpuAccount {
 public:
  GpuAccount(Origins& origins, size_t curve_stretches)
      : origins_(origins), curve_(curve_stretches) {}

  void add(const model::MemoryEvent& event);
  // For a GPU whose driver is known only by allocations, which come after all its events.
  void add_driver_total(model::Time time, uint64_t bytes) {
    if (!has_driver_events_) driver_totals_.emplace_back(time, bytes);
  }
  // Nothing if the process never asked for memory on it. A forked child, for one, may only free.
  std::optional<GpuMemory> finish(Course course, bool has_ended_well);

 private:
  struct DriverEvent {
    model::MemoryEvent event;
    bool is_settled = false;  // the framework's own, or a failure that was made up for
  };

  struct Failure {
    model::MemoryEvent event;
    MemoryLevel level;
    Ledger::Holdings held;
    Ledger::Holdings held_outside;
    uint64_t allocations_before = 0;
  };

  void allocate(const model::MemoryEvent& event);
  void add_driver_event(const model::MemoryEvent& event);
  void excuse_failures(model::ThreadId thread, uint64_t most_bytes);
  void take_reserved(uint64_t reserved_bytes);
  void apply_driver_events();
  void note_level(model::Time time);
  void note_request(model::Time time);
  void note_failure(const model::MemoryEvent& event);
  void work_out_outside();
  Ledger& main_ledger() { return has_tensors_ ? tensors_ : driver_; }
  MemoryFailure describe_failure(const Failure& failure) const;

  Origins& origins_;
  Ledger tensors_;
  Ledger driver_;  // without the framework's pieces
  SpillVector<DriverEvent> waiting_;
  std::unordered_map<uint64_t, uint64_t> reserved_pieces_;  // their bytes, by address
  uint64_t driver_bytes_ = 0;                               // with those
  uint64_t explained_reserved_ = 0;
  model::Curve driver_totals_;
  bool has_tensors_ = false;
  bool has_driver_events_ = false;
  uint64_t allocations_ = 0;

  MemoryLevel level_;
  LevelCurve curve_;
  GpuMemory result_;
  std::optional<Failure> last_failure_;
  uint64_t failures_ = 0;
};

}  // namespace waveprof::analysis
