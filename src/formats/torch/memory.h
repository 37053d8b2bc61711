#pragma once

#include <set>

#include "formats/torch/gpu_work.h"

namespace waveprof::formats {

// Holds a trace's "[memory]" and "[OutOfMemory]" events until its GPUs are known. Those of a GPU
// become memory events, and those of the host a series.
class TorchMemory {
 public:
  explicit TorchMemory(Importer& importer) : importer_(importer) {}

  void keep(uint32_t process, const TorchEvent& event);
  // These two come before and after the devices are added. `owners` has one for each process.
  void note_gpus(std::span<TorchOwner> owners) const;
  void deliver(std::span<TorchOwner> owners);

 private:
  using Gpu = std::pair<uint32_t, uint32_t>;  // a process, and an ordinal of its

  struct Held {
    MemoryEvent row;
    Gpu gpu;
    uint32_t tid;
  };

  struct HostReading {
    Time time;
    uint64_t bytes;
    uint32_t process;
  };

  void work_out_totals(Gpu gpu);

  Importer& importer_;
  SpillVector<Held> events_;
  SpillVector<HostReading> host_readings_;
  std::set<Gpu> gpus_;
  std::set<Gpu> gpus_without_totals_;
};

}  // namespace waveprof::formats
