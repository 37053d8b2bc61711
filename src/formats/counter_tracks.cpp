#include "formats/counter_tracks.h"

#include <algorithm>
#include <map>
#include <unordered_map>

namespace waveprof::formats {
namespace {

template <class Row>
SpillVector<const Row*> in_time_order(std::span<const Row> rows) {
  SpillVector<const Row*> sorted;
  for (const Row& row : rows) sorted.push_back(&row);
  std::sort(sorted.begin(), sorted.end(), [](const Row* a, const Row* b) {
    return std::pair(a->start, a) < std::pair(b->start, b);
  });
  return sorted;
}

using Points = std::vector<std::pair<Time, double>>;

void add_series(const ProcessTrace& trace, std::vector<CounterTrack>& tracks) {
  std::map<SeriesId, Points> series;
  for (const SeriesPoint& point : trace.series_points) {
    series[point.series].emplace_back(point.time, point.value);
  }
  for (auto& [id, points] : series) {
    const Series& row = trace.catalog[id];
    std::sort(points.begin(), points.end());
    tracks.push_back({std::string(trace.catalog[row.name]), trace.catalog[row.unit], row.device,
                      row.thread, std::move(points)});
  }
}

void add_hardware_counters(const ProcessTrace& trace, std::vector<CounterTrack>& tracks) {
  if (trace.counter_values.empty()) return;
  std::map<std::pair<DeviceId, CounterId>, Points> counters;
  for (const Kernel* kernel : in_time_order(trace.kernels)) {
    trace.for_each_total(*kernel, [&](CounterId counter, double total) {
      Points& points = counters[{kernel->device, counter}];
      if (!points.empty() && points.back().first >= kernel->start) points.pop_back();
      points.emplace_back(kernel->start, total);
      points.emplace_back(kernel->end, 0);
    });
  }
  for (auto& [key, points] : counters) {
    const Counter& counter = trace.catalog[key.second];
    tracks.push_back({std::string(trace.catalog[counter.name]),
                      trace.catalog[counter.unit],
                      key.first,
                      {},
                      std::move(points)});
  }
}

// AMD's record of a free has neither size nor device; they are those of the allocation.
void add_allocated_bytes(const ProcessTrace& trace, std::vector<CounterTrack>& tracks) {
  std::map<DeviceId, Points> devices;
  std::unordered_map<uint64_t, const Allocation*> live;
  const auto change = [&](DeviceId device, Time time, double bytes) {
    Points& points = devices[device];
    points.emplace_back(time, (points.empty() ? 0 : points.back().second) + bytes);
  };
  for (const Allocation* row : in_time_order(trace.allocations)) {
    if (row->memory == MemoryKind::kScratch) continue;
    if (row->operation == Allocation::Operation::kAllocate) {
      live[row->address] = row;
      change(row->device, row->start, static_cast<double>(row->bytes));
    } else if (const auto freed = live.extract(row->address)) {
      change(freed.mapped()->device, row->start, -static_cast<double>(freed.mapped()->bytes));
    }
  }
  for (auto& [device, points] : devices) {
    tracks.push_back({"Allocated memory", "bytes", device, {}, std::move(points)});
  }
}

void add_framework_memory(const ProcessTrace& trace, std::vector<CounterTrack>& tracks) {
  std::map<DeviceId, std::pair<Points, Points>> devices;
  for (const MemoryEvent& row : trace.memory_events) {
    if (row.action != MemoryEvent::Action::kAllocate && row.action != MemoryEvent::Action::kFree) {
      continue;
    }
    auto& [used, reserved] = devices[row.device];
    used.emplace_back(row.time, row.used_bytes);
    const auto now_reserved = static_cast<double>(row.reserved_bytes);
    if (now_reserved != (reserved.empty() ? 0 : reserved.back().second)) {
      reserved.emplace_back(row.time, now_reserved);
    }
  }
  for (auto& [device, points] : devices) {
    // XLA's allocator has a series already, and does not say what it has reserved.
    const auto is_of_xla = [gpu = device](const CounterTrack& track) {
      return track.device == gpu && track.name.starts_with("XLA memory");
    };
    if (std::ranges::any_of(tracks, is_of_xla)) continue;
    tracks.push_back({"PyTorch memory", "bytes", device, {}, std::move(points.first)});
    if (points.second.empty()) continue;
    tracks.push_back({"PyTorch reserved memory", "bytes", device, {}, std::move(points.second)});
  }
}

}  // namespace

std::vector<CounterTrack> counter_tracks(const ProcessTrace& trace) {
  std::vector<CounterTrack> tracks;
  add_series(trace, tracks);
  add_hardware_counters(trace, tracks);
  add_allocated_bytes(trace, tracks);
  add_framework_memory(trace, tracks);
  return tracks;
}

}  // namespace waveprof::formats
