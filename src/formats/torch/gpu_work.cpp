#include "formats/torch/gpu_work.h"

#include <algorithm>

#include "formats/gpu_names.h"

namespace waveprof::formats {
namespace {

std::optional<Wait::Kind> wait_kind_of(std::string_view name) {
  if (name == "Context Sync") return Wait::Kind::kHostForDevice;
  if (name == "Stream Sync") return Wait::Kind::kHostForStream;
  if (name == "Event Sync") return Wait::Kind::kHostForEvent;
  if (name == "Stream Wait Event") return Wait::Kind::kStreamForEvent;
  return std::nullopt;
}

StreamId stream_of(std::optional<uint64_t> number, ProcessIds& ids) {
  return number ? ids.stream(*number) : StreamId{};
}

}  // namespace

// Before PyTorch 1.12 the categories had other names.
bool TorchGpuWork::keep(const TorchEvent& event) {
  const std::string_view category = event.category;
  if (category == "kernel" || category == "Kernel") {
    keep_kernel(event);
  } else if (category == "gpu_memcpy" || category == "gpu_memset" || category == "Memcpy" ||
             category == "Memset") {
    keep_copy(event);
  } else {
    return category == "cuda_sync" && keep_wait(event);
  }
  return true;
}

TorchGpuWork::Place TorchGpuWork::place_of(const TorchEvent& event) {
  const auto device = static_cast<uint32_t>(event.device.value_or(event.pid.value_or(0)));
  const Place place{processes_.track_of(event), device, event.stream};
  gpus_with_work_.insert({place.track, device});
  return place;
}

void TorchGpuWork::keep_kernel(const TorchEvent& event) {
  auto kernel = event.timed<HeldKernel>();
  kernel.graph = event.graph;
  kernel.graph_node = event.graph_node;
  kernel.place = place_of(event);
  kernel.shape = {event.grid, event.block, event.shared_bytes};
  kernel.name = catalog_.intern(event.name);
  kernel.registers = event.registers;
  kernels_.push_back(kernel);
  if (event.is_collective && !event.details.empty()) {
    collectives_.push_back(
        {kernel.place.track, event.correlation, event.external_id, catalog_.intern(event.details)});
  }
}

void TorchGpuWork::keep_copy(const TorchEvent& event) {
  auto copy = event.timed<Copy>();
  copy.graph = event.graph;
  copy.graph_node = event.graph_node;
  copy.bytes = event.bytes;
  copy.kind = copy_kind_in(event.name);
  // As in "Memcpy HtoD (Pageable -> Device)".
  if (const size_t arrow = event.name.find("->"); arrow != std::string_view::npos) {
    copy.source_memory = memory_kind_in(event.name.substr(0, arrow));
    copy.destination_memory = memory_kind_in(event.name.substr(arrow));
  }
  copies_.push_back({copy, place_of(event)});
}

bool TorchGpuWork::keep_wait(const TorchEvent& event) {
  const std::optional<Wait::Kind> kind = wait_kind_of(event.name);
  if (!kind) return false;
  auto wait = event.timed<Wait>();
  wait.kind = *kind;
  wait.event_correlation = event.event_correlation;
  waits_.push_back({wait, place_of(event), event.event_stream});
  return true;
}

// With ROCm a launch has the grid too, and in older versions only the launch has.
void TorchGpuWork::note_call(uint32_t process, const TorchEvent& call) {
  const bool in_work_items = counts_work_items(call.name);
  if (call.grid.x == 0 && !in_work_items) return;
  launches_.push_back(
      {{process, call.correlation}, {call.grid, call.block, call.shared_bytes}, in_work_items});
}

void TorchGpuWork::note_collective_operator(uint32_t process, const TorchEvent& event) {
  if (event.external_id != 0) described_operators_.insert({process, event.external_id});
}

void TorchGpuWork::add_devices(std::span<TorchOwner> owners) {
  for (const auto& [track, gpu] : gpus_with_work_) {
    owners[processes_.owner_of(track)].devices.note_work_on(gpu);
  }
  for (TorchOwner& owner : owners) owner.devices.add_to(owner.ids);
  for (const Collective& collective : collectives_) {
    const uint32_t process = processes_.owner_of(collective.track);
    if (described_operators_.contains({process, collective.external_id})) continue;
    details_of_launches_[{process, collective.correlation}] = collective.details;
  }
}

StringId TorchGpuWork::details_for_launch(uint32_t process, uint64_t correlation) const {
  const auto found = details_of_launches_.find({process, correlation});
  return found == details_of_launches_.end() ? StringId{} : found->second;
}

void TorchGpuWork::set_shape(uint32_t process, Kernel& kernel, Shape shape) const {
  const InProcess id{process, kernel.correlation};
  const Launch* launch = std::ranges::lower_bound(launches_, id, {}, &Launch::id);
  const bool has_launch = launch != launches_.end() && launch->id == id;
  if (has_launch && shape.grid.x == 0) {
    shape.grid = launch->shape.grid;
    shape.block = launch->shape.block;
  }
  if (has_launch && shape.shared_bytes == 0) shape.shared_bytes = launch->shape.shared_bytes;
  const Extent unit = has_launch && launch->grid_counts_work_items ? Extent{1, 1, 1} : shape.block;
  kernel.grid_x = uint64_t{shape.grid.x} * unit.x;
  kernel.grid_y = uint64_t{shape.grid.y} * unit.y;
  kernel.grid_z = uint64_t{shape.grid.z} * unit.z;
  kernel.workgroup = shape.block;
  kernel.shared_bytes = shape.shared_bytes;
}

void TorchGpuWork::deliver_kernels(std::span<TorchOwner> owners) {
  std::ranges::sort(launches_, {}, &Launch::id);
  std::vector<uint64_t> dispatches(owners.size());
  for (const HeldKernel& held : kernels_) {
    const uint32_t process = processes_.owner_of(held.place.track);
    ProcessIds& ids = owners[process].ids;
    Kernel kernel{held.start, held.end, held.correlation, ++dispatches[process]};
    kernel.graph = held.graph;
    kernel.graph_node = held.graph_node;
    set_shape(process, kernel, held.shape);
    kernel.symbol = ids.symbol(held.name, held.name, held.registers);
    kernel.name = held.name;
    kernel.device = ids.device(held.place.device);
    kernel.stream = stream_of(held.place.stream, ids);
    kernel.thread = ids.thread(0);  // until the linker finds the launch
    importer_.add(kernel);
  }
}

void TorchGpuWork::deliver(std::span<TorchOwner> owners) {
  deliver_kernels(owners);
  for (auto [copy, place] : copies_) {
    ProcessIds& ids = owners[processes_.owner_of(place.track)].ids;
    copy.device = ids.device(place.device);
    copy.stream = stream_of(place.stream, ids);
    copy.thread = ids.thread(0);
    importer_.add(copy);
  }
  for (auto [wait, place, event_stream] : waits_) {
    ProcessIds& ids = owners[processes_.owner_of(place.track)].ids;
    wait.device = ids.device(place.device);
    wait.stream = stream_of(place.stream, ids);
    wait.event_stream = stream_of(event_stream, ids);
    importer_.add(wait);
  }
}

}  // namespace waveprof::formats
