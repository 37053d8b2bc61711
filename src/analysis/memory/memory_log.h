// Follows the memory of every GPU as a trace streams past.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "analysis/memory/memory_rows.h"
#include "analysis/summary/busy_time.h"
#include "base/spill_vector.h"
#include "model/catalog.h"
#include "model/events.h"

namespace waveprof::analysis {

class GpuAccount;
class Origins;
class WorkLog;

class MemoryLog {
 public:
  // The first so many GPUs get a curve that is fine enough to show one step.
  MemoryLog(model::Catalog& catalog, size_t fine_curves);
  ~MemoryLog();

  void add(std::span<const model::MemoryEvent> events);
  // These stand in for the driver's memory events, on a GPU that has none.
  void add(std::span<const model::Allocation> allocations);

  // After `log` is finished. `work_of` gives the time from a GPU's first work to its last.
  std::vector<GpuMemory> finish(const WorkLog& log,
                                const std::function<Interval(model::DeviceId)>& work_of,
                                bool has_ended_well);

 private:
  GpuAccount& account_of(model::DeviceId device);
  void replay_allocations();

  model::Catalog& catalog_;
  size_t fine_curves_;
  std::unique_ptr<Origins> origins_;
  std::vector<std::unique_ptr<GpuAccount>> accounts_;  // by device
  SpillVector<model::MemoryEvent> allocations_;
};

}  // namespace waveprof::analysis
