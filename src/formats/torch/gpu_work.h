#pragma once

#include <map>
#include <set>

#include "base/spill_vector.h"
#include "formats/torch/devices.h"
#include "formats/torch/processes.h"

namespace waveprof::formats {

// A process of the file, in the catalog.
struct TorchOwner {
  ProcessIds ids;
  TorchDevices devices;
};

// Holds a trace's kernels, copies and waits until its end, since the description
// of their GPU and the launches that explain their grids may come after them. The linker would
// otherwise hold them for as long.
class TorchGpuWork {
 public:
  TorchGpuWork(Importer& importer, TorchProcesses& processes)
      : importer_(importer), catalog_(importer.catalog), processes_(processes) {}

  // False if the event is not the GPU's.
  bool keep(const TorchEvent& event);
  void note_call(uint32_t process, const TorchEvent& call);
  void note_collective_operator(uint32_t process, const TorchEvent& event);

  bool empty() const { return kernels_.empty() && copies_.empty(); }
  // These three come in this order, once the processes are finished. `owners` has one for each.
  void add_devices(std::span<TorchOwner> owners);
  // The collective's sizes, if this launch's kernel has them and its operator does not.
  StringId details_for_launch(uint32_t process, uint64_t correlation) const;
  void deliver(std::span<TorchOwner> owners);

 private:
  using InProcess = std::pair<uint32_t, uint64_t>;  // a process, and one of its ids

  // The GPU and stream as the file numbers them.
  struct Place {
    uint32_t track;
    uint32_t device;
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
    InProcess id;
    Shape shape;
    bool grid_counts_work_items;
  };
  struct Collective {
    uint32_t track;
    uint64_t correlation;
    uint64_t external_id;
    StringId details;
  };

  Place place_of(const TorchEvent& event);
  void keep_kernel(const TorchEvent& event);
  void keep_copy(const TorchEvent& event);
  bool keep_wait(const TorchEvent& event);
  void set_shape(uint32_t process, Kernel& kernel, Shape shape) const;
  void deliver_kernels(std::span<TorchOwner> owners);

  Importer& importer_;
  Catalog& catalog_;
  TorchProcesses& processes_;
  SpillVector<HeldKernel> kernels_;
  SpillVector<HeldCopy> copies_;
  SpillVector<HeldWait> waits_;
  SpillVector<Launch> launches_;
  std::set<std::pair<uint32_t, uint32_t>> gpus_with_work_;  // by track
  std::vector<Collective> collectives_;
  std::set<InProcess> described_operators_;  // by external id
  std::map<InProcess, StringId> details_of_launches_;
};

}  // namespace waveprof::formats
