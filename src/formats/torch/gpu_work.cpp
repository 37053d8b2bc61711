#include "formats/torch/gpu_work.h"

#include <algorithm>

namespace waveprof::formats {
namespace {

CopyKind copy_kind_of(std::string_view name) {
  constexpr std::pair<std::string_view, CopyKind> kWords[] = {
      {"Memset", CopyKind::kMemset},       {"Fill", CopyKind::kMemset},
      {"HtoD", CopyKind::kHostToDevice},   {"HostToDevice", CopyKind::kHostToDevice},
      {"DtoH", CopyKind::kDeviceToHost},   {"DeviceToHost", CopyKind::kDeviceToHost},
      {"DtoD", CopyKind::kDeviceToDevice}, {"DeviceToDevice", CopyKind::kDeviceToDevice},
      {"HtoH", CopyKind::kHostToHost},     {"PtoP", CopyKind::kPeerToPeer}};
  for (const auto& [word, kind] : kWords) {
    if (name.find(word) != std::string_view::npos) return kind;
  }
  return CopyKind::kUnknown;
}

// From either half of "Memcpy HtoD (Pageable -> Device)".
MemoryKind memory_kind_in(std::string_view text) {
  if (text.find("Pageable") != std::string_view::npos) return MemoryKind::kPageable;
  if (text.find("Pinned") != std::string_view::npos) return MemoryKind::kPinned;
  if (text.find("Managed") != std::string_view::npos) return MemoryKind::kManaged;
  return text.find("Device") != std::string_view::npos ? MemoryKind::kDevice : MemoryKind::kUnknown;
}

std::optional<Wait::Kind> wait_kind_of(std::string_view name) {
  if (name == "Context Sync") return Wait::Kind::kHostForDevice;
  if (name == "Stream Sync") return Wait::Kind::kHostForStream;
  if (name == "Event Sync") return Wait::Kind::kHostForEvent;
  if (name == "Stream Wait Event") return Wait::Kind::kStreamForEvent;
  return std::nullopt;
}

// These take the grid as HSA does. All other launches count it in workgroups.
bool counts_work_items(std::string_view call) {
  return call == "hipExtModuleLaunchKernel" || call == "hipHccModuleLaunchKernel";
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
  const Place place{event.device.value_or(event.pid.value_or(0)), event.stream};
  devices_.note_work_on(place.device);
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
    collectives_[event.correlation] = {event.external_id, catalog_.intern(event.details)};
  }
}

void TorchGpuWork::keep_copy(const TorchEvent& event) {
  auto copy = event.timed<Copy>();
  copy.graph = event.graph;
  copy.graph_node = event.graph_node;
  copy.bytes = event.bytes;
  copy.kind = copy_kind_of(event.name);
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

void TorchGpuWork::keep_memory_reading(const TorchEvent& event) {
  if (event.device) devices_.note_memory_on(*event.device);
  if (!importer_.wants<SeriesPoint>()) return;
  memory_readings_.push_back({event.timed<Span>().start, *event.total_allocated, event.device});
}

// With ROCm a launch has the grid too, and in older versions only the launch has.
void TorchGpuWork::note_call(const TorchEvent& call) {
  const bool in_work_items = counts_work_items(call.name);
  if (call.grid.x == 0 && !in_work_items) return;
  launches_.push_back(
      {call.correlation, {call.grid, call.block, call.shared_bytes}, in_work_items});
}

void TorchGpuWork::note_collective_operator(const TorchEvent& event) {
  if (event.external_id != 0) described_operators_.insert(event.external_id);
}

StringId TorchGpuWork::details_for_launch(uint64_t correlation) const {
  const auto found = collectives_.find(correlation);
  if (found == collectives_.end() || described_operators_.contains(found->second.external_id)) {
    return {};
  }
  return found->second.details;
}

void TorchGpuWork::set_shape(Kernel& kernel, Shape shape) const {
  const Launch* launch =
      std::ranges::lower_bound(launches_, kernel.correlation, {}, &Launch::correlation);
  const bool has_launch = launch != launches_.end() && launch->correlation == kernel.correlation;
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

void TorchGpuWork::deliver_kernels(ProcessIds& ids) {
  std::ranges::sort(launches_, {}, &Launch::correlation);
  NumberMap<SymbolId> symbols;  // by name
  uint64_t dispatch = 0;
  for (const HeldKernel& held : kernels_) {
    Kernel kernel{held.start, held.end, held.correlation, ++dispatch};
    kernel.graph = held.graph;
    kernel.graph_node = held.graph_node;
    set_shape(kernel, held.shape);
    SymbolId& symbol = symbols[index_of(held.name)];
    if (!is_set(symbol)) {
      Symbol row{0, ids.id(), held.name, held.name};
      row.vector_registers = held.registers;
      symbol = catalog_.add(row);
    }
    kernel.symbol = symbol;
    kernel.name = held.name;
    kernel.device = ids.device(held.place.device);
    kernel.stream = stream_of(held.place.stream, ids);
    kernel.thread = ids.thread(0);  // until the linker finds the launch
    importer_.add(kernel);
  }
}

void TorchGpuWork::deliver(ProcessIds& ids) {
  deliver_kernels(ids);
  for (auto [copy, place] : copies_) {
    copy.device = ids.device(place.device);
    copy.stream = stream_of(place.stream, ids);
    copy.thread = ids.thread(0);
    importer_.add(copy);
  }
  for (auto [wait, place, event_stream] : waits_) {
    wait.device = ids.device(place.device);
    wait.stream = stream_of(place.stream, ids);
    wait.event_stream = stream_of(event_stream, ids);
    importer_.add(wait);
  }
  NumberMap<SeriesId> series_of_device;
  for (const auto& [time, bytes, ordinal] : memory_readings_) {
    SeriesId& series = series_of_device[ordinal ? *ordinal + 1 : 0];
    if (!is_set(series)) {
      const DeviceId device = ordinal ? devices_.with_ordinal(*ordinal, ids) : DeviceId{};
      series = catalog_.add(Series{
          ids.id(), {}, device, catalog_.intern("PyTorch memory"), catalog_.intern("bytes")});
    }
    importer_.add(SeriesPoint{time, bytes, series});
  }
}

}  // namespace waveprof::formats
