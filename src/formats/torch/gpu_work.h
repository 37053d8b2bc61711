#pragma once

#include <unordered_map>
#include <unordered_set>

#include "base/spill_vector.h"
#include "formats/torch/devices.h"
#include "formats/torch/event.h"

namespace waveprof::formats {

// Holds a trace's kernels, copies, waits and memory readings until its end, since the description
// of their GPU and the launches that explain their grids may come after them. The linker would
// otherwise hold them for as long.
class TorchGpuWork {
 public:
  TorchGpuWork(Importer& importer, TorchDevices& devices)
      : importer_(importer), catalog_(importer.catalog), devices_(devices) {}

  // False if the event is not the GPU's.
  bool keep(const TorchEvent& event);
  void keep_memory_reading(const TorchEvent& event);
  void note_call(const TorchEvent& call);
  void note_collective_operator(const TorchEvent& event);

  bool empty() const { return kernels_.empty() && copies_.empty(); }
  // The collective's sizes, if this launch's kernel has them and its operator does not.
  StringId details_for_launch(uint64_t correlation) const;
  void deliver(ProcessIds& ids);

 private:
  // The GPU and stream as the file numbers them.
  struct Place {
    uint64_t device;
    std::optional<uint64_t> stream;
  };
  struct Shape {
    Extent grid;
    Extent block;
    uint32_t shared_bytes;
  };
  struct HeldKernel {
    Time start;
    Time end;
    uint64_t correlation;
    uint64_t graph;
    uint64_t graph_node;
    Place place;
    Shape shape;
    StringId name;
    uint32_t registers;
  };
  struct HeldCopy {
    Copy row;
    Place place;
  };
  struct HeldWait {
    Wait row;
    Place place;
    std::optional<uint64_t> event_stream;
  };
  struct Launch {
    uint64_t correlation;
    Shape shape;
    bool grid_counts_work_items;
  };
  struct MemoryReading {
    Time time;
    double bytes;
    std::optional<uint32_t> ordinal;  // none for the host's memory
  };
  struct Collective {
    uint64_t external_id;
    StringId details;
  };

  Place place_of(const TorchEvent& event);
  void keep_kernel(const TorchEvent& event);
  void keep_copy(const TorchEvent& event);
  bool keep_wait(const TorchEvent& event);
  void set_shape(Kernel& kernel, Shape shape) const;
  void deliver_kernels(ProcessIds& ids);

  Importer& importer_;
  Catalog& catalog_;
  TorchDevices& devices_;
  SpillVector<HeldKernel> kernels_;
  SpillVector<HeldCopy> copies_;
  SpillVector<HeldWait> waits_;
  SpillVector<Launch> launches_;
  SpillVector<MemoryReading> memory_readings_;
  std::unordered_map<uint64_t, Collective> collectives_;  // by correlation id
  std::unordered_set<uint64_t> described_operators_;      // their external ids
};

}  // namespace waveprof::formats
