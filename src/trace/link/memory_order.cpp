#include "trace/link/memory_order.h"

#include <algorithm>
#include <vector>

#include "trace/link/last_used_map.h"

namespace waveprof::trace {

SpillVector<uint32_t> order_of_time(std::span<const MemoryEvent> events) {
  const auto is_before = [events](uint32_t a, uint32_t b) {
    return std::pair(events[a].time, a) < std::pair(events[b].time, b);
  };
  // An agent writes what the driver gives out to a stream of its own.
  LastUsedMap<std::pair<ThreadId, bool>, SpillVector<uint32_t>> of_stream;
  for (uint32_t place = 0; place < events.size(); ++place) {
    const MemoryEvent& event = events[place];
    const bool is_of_driver = event.action == MemoryEvent::Action::kDriverAllocate ||
                              event.action == MemoryEvent::Action::kDriverFail;
    of_stream[{event.thread, is_of_driver}].push_back(place);
  }
  SpillVector<uint32_t> order;
  std::vector<size_t> starts;
  for (auto& [stream, places] : of_stream) {
    if (!std::ranges::is_sorted(places, is_before)) std::ranges::sort(places, is_before);
    starts.push_back(order.size());
    order.append(places.data(), places.size());
    places = {};
  }
  const auto start_of = [&](size_t run) {
    return run < starts.size() ? order.begin() + starts[run] : order.end();
  };
  for (size_t width = 1; width < starts.size(); width *= 2) {
    for (size_t run = 0; run + width < starts.size(); run += 2 * width) {
      std::inplace_merge(start_of(run), start_of(run + width), start_of(run + 2 * width),
                         is_before);
    }
  }
  return order;
}

}  // namespace waveprof::trace
