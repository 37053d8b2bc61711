#include "trace/link/launches.h"

#include <algorithm>
#include <tuple>

namespace waveprof::trace {
namespace {

// With one launching thread they are in both orders already, and so are the requests for memory
// that follow them.
void order(SpillVector<Launch>& launches, const auto& before) {
  Launch* rest = std::is_sorted_until(launches.begin(), launches.end(), before);
  if (std::is_sorted(rest, launches.end(), before)) {
    std::inplace_merge(launches.begin(), rest, launches.end(), before);
  } else {
    std::sort(launches.begin(), launches.end(), before);
  }
}

}  // namespace

std::span<Launch> ProcessLaunches::by_time() {
  if (std::exchange(order_, Order::kTime) != Order::kTime) {
    order(launches_, [](const Launch& a, const Launch& b) { return a.time < b.time; });
  }
  return launches_;
}

bool ProcessLaunches::has_any_during(const Span& span) {
  constexpr size_t kNear = 8;
  const std::span<const Launch> launches = by_time();
  const auto is_early = [&](const Launch& launch) { return launch.time <= span.end; };
  // Spans mostly come as they end, so the answer is just after the last one.
  size_t& early = last_found_;
  const size_t limit = std::min(launches.size(), early + kNear);
  while (early < limit && is_early(launches[early])) ++early;
  if ((early < launches.size() && is_early(launches[early])) ||
      (early > 0 && !is_early(launches[early - 1]))) {
    early = std::partition_point(launches.begin(), launches.end(), is_early) - launches.begin();
  }
  return early > 0 && launches[early - 1].time >= span.start;
}

const Launch* ProcessLaunches::find(uint64_t correlation, Time start) {
  if (std::exchange(order_, Order::kCorrelation) != Order::kCorrelation) {
    order(launches_, [](const Launch& a, const Launch& b) {
      return std::tie(a.correlation, a.time, a.span) < std::tie(b.correlation, b.time, b.span);
    });
  }
  const auto has_id = [&](size_t at) {
    return at < launches_.size() && launches_[at].correlation == correlation;
  };
  // Work mostly comes in the order of its calls.
  size_t at = last_found_ + 1;
  if (!has_id(at) || has_id(at - 1) || has_id(at + 1)) {
    const auto is_before = [&](const Launch& launch) {
      return std::tie(launch.correlation, launch.time) <= std::tie(correlation, start);
    };
    at = std::partition_point(launches_.begin(), launches_.end(), is_before) - launches_.begin();
    // Where the clocks disagree, the launch seems to come after its work.
    if (has_id(at - 1)) --at;
    if (!has_id(at)) return nullptr;
  }
  last_found_ = at;
  return &launches_[at];
}

}  // namespace waveprof::trace
