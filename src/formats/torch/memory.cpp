#include "formats/torch/memory.h"

#include <algorithm>
#include <cstdlib>
#include <unordered_map>
#include <vector>

namespace waveprof::formats {

using Action = MemoryEvent::Action;

void TorchMemory::keep(uint32_t process, const TorchEvent& event) {
  const bool has_failed = event.name == "[OutOfMemory]";
  if (!has_failed && event.name != "[memory]") return;
  const Time time = event.timed<Span>().start;
  if (!event.device) {
    if (event.total_allocated && importer_.wants<SeriesPoint>()) {
      host_readings_.push_back({time, *event.total_allocated, process});
    }
    return;
  }
  const Gpu gpu{process, *event.device};
  if (event.total_allocated) gpus_.insert(gpu);
  if (!importer_.wants<MemoryEvent>()) return;
  if (!event.total_allocated) gpus_without_totals_.insert(gpu);
  const Action change = event.memory_change > 0 ? Action::kAllocate : Action::kFree;
  const MemoryEvent row{.time = time,
                        .address = has_failed ? 0 : event.address,
                        .bytes = static_cast<uint64_t>(std::abs(event.memory_change)),
                        .used_bytes = event.total_allocated.value_or(0),
                        .reserved_bytes = event.total_reserved,
                        .action = has_failed ? Action::kFail : change};
  events_.push_back({row, gpu, static_cast<uint32_t>(event.tid.value_or(0))});
}

void TorchMemory::note_gpus(std::span<TorchOwner> owners) const {
  for (const auto& [process, ordinal] : gpus_) owners[process].devices.note_memory_on(ordinal);
}

// A free is taken to be of the newest block of its size. One without such a block is of an older
// one, which was held from the start.
void TorchMemory::work_out_totals(Gpu gpu) {
  std::unordered_map<uint64_t, std::vector<uint64_t>> held_of_size;
  uint64_t last_address = 0;
  uint64_t change = 0;
  uint64_t held_at_start = 0;
  for (Held& event : events_) {
    if (event.gpu != gpu) continue;
    MemoryEvent& row = event.row;
    std::vector<uint64_t>& alike = held_of_size[row.bytes];
    if (row.action == Action::kAllocate) {
      alike.push_back(row.address = ++last_address);
      change += row.bytes;
    } else if (row.action == Action::kFree) {
      row.address = alike.empty() ? 0 : alike.back();
      if (alike.empty()) held_at_start += row.bytes;
      if (!alike.empty()) alike.pop_back();
      change -= row.bytes;
    }
    row.used_bytes = change;
  }
  for (Held& event : events_) {
    if (event.gpu == gpu) event.row.used_bytes += held_at_start;
  }
  importer_.catalog.add_note(
      "this version of PyTorch records no totals of memory, so what was held throughout the "
      "trace, such as parameters, is missing from them");
}

void TorchMemory::deliver(std::span<TorchOwner> owners) {
  if (!gpus_without_totals_.empty()) {
    std::ranges::stable_sort(events_, {}, [](const Held& event) { return event.row.time; });
  }
  for (const Gpu& gpu : gpus_without_totals_) work_out_totals(gpu);
  for (auto [row, gpu, tid] : events_) {
    auto& [ids, devices] = owners[gpu.first];
    row.device = devices.with_ordinal(gpu.second, ids);
    row.thread = ids.thread(tid);
    importer_.add(row);
  }
  Catalog& catalog = importer_.catalog;
  std::vector<SeriesId> series(owners.size());
  for (const auto& [time, bytes, process] : host_readings_) {
    if (!is_set(series[process])) {
      series[process] = catalog.add(Series{.process = owners[process].ids.id(),
                                           .name = catalog.intern("PyTorch memory"),
                                           .unit = catalog.intern("bytes")});
    }
    importer_.add(SeriesPoint{time, static_cast<double>(bytes), series[process]});
  }
}

}  // namespace waveprof::formats
