#include "capture/raw/launches.h"

#include <algorithm>
#include <tuple>

namespace waveprof::capture {
namespace {

// With one launching thread they are in order already.
void order(std::vector<Launch>& launches, const auto& before) {
  if (std::is_sorted(launches.begin(), launches.end(), before)) return;
  std::sort(launches.begin(), launches.end(), before);
}

}  // namespace

void Launches::order_by_thread() {
  order(launches_, [](const Launch& a, const Launch& b) {
    return std::tie(a.thread, a.time) < std::tie(b.thread, b.time);
  });
}

std::span<Launch> Launches::of_thread(model::ThreadId thread) {
  const auto first =
      std::partition_point(launches_.begin(), launches_.end(),
                           [&](const Launch& launch) { return launch.thread < thread; });
  const auto last = std::partition_point(
      first, launches_.end(), [&](const Launch& launch) { return launch.thread == thread; });
  return {first, last};
}

void Launches::order_by_correlation() {
  order(launches_, [](const Launch& a, const Launch& b) { return a.correlation < b.correlation; });
}

const Launch* Launches::find(uint64_t correlation) {
  if (correlation == 0) return nullptr;
  // Rows mostly come in the order of their calls.
  size_t at = last_found_ + 1;
  if (at >= launches_.size() || launches_[at].correlation != correlation) {
    const auto earlier = [&](const Launch& launch) { return launch.correlation < correlation; };
    at = std::partition_point(launches_.begin(), launches_.end(), earlier) - launches_.begin();
  }
  if (at == launches_.size() || launches_[at].correlation != correlation) return nullptr;
  last_found_ = at;
  return &launches_[at];
}

}  // namespace waveprof::capture
