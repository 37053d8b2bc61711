// What the macros of waveprof/causal.h and rocprofiler-systems/causal.h call.
#include <functional>
#include <mutex>
#include <string_view>

#include "agent/agent.h"
#include "agent/causal/delays.h"

namespace waveprof::agent::causal {
namespace {

using Board = capture::CausalBoard;

Board::Point* point_named(const char* name) {
  if (board == nullptr || name == nullptr) return nullptr;
  const std::string_view text = name;
  const uint64_t hash = std::hash<std::string_view>()(text) | uint64_t{1} << 63;
  for (uint32_t probe = 0; probe < Board::kMaxPoints; ++probe) {
    Board::Point& point = board->points[(hash + probe) % Board::kMaxPoints];
    uint64_t holder = point.hash.load(std::memory_order_relaxed);
    if (holder == 0 && point.hash.compare_exchange_strong(holder, hash)) {
      text.copy(point.name, sizeof point.name - 1);
      point.named = true;
      return &point;
    }
    if (holder == hash) return &point;
  }
  ++board->overflows;
  return nullptr;
}

void count_passage(const char* name, bool arrives) {
  Board::Point* point = point_named(name);
  if (point == nullptr) return;
  const uint64_t now = virtual_time();
  const std::lock_guard lock(*point);
  ++(arrives ? point->counts.arrivals : point->counts.departures);
  point->counts.time_sum += arrives ? -now : now;
}

}  // namespace
}  // namespace waveprof::agent::causal

using namespace waveprof::agent::causal;

extern "C" {

WAVEPROF_EXPORT void waveprof_causal_progress(const char* name) {
  if (Board::Point* point = point_named(name)) ++std::atomic_ref(point->counts.visits);
}

WAVEPROF_EXPORT void waveprof_causal_begin(const char* name) {
  count_passage(name, true);
}
WAVEPROF_EXPORT void waveprof_causal_end(const char* name) {
  count_passage(name, false);
}
}

// As a Kokkos tool, this library makes every kernel and region a progress point.
extern "C" {

WAVEPROF_EXPORT void kokkosp_push_profile_region(const char* name) {
  waveprof_causal_progress(name);
}

#define KOKKOS_KERNEL(kind)                                                                      \
  WAVEPROF_EXPORT void kokkosp_begin_parallel_##kind(const char* name, uint32_t, uint64_t* id) { \
    *id = 0;                                                                                     \
    waveprof_causal_progress(name);                                                              \
  }
KOKKOS_KERNEL(for)
KOKKOS_KERNEL(reduce)
KOKKOS_KERNEL(scan)
}
