#include "analysis/call_graph/readings.h"

#include <algorithm>
#include <optional>

#include "model/host_series.h"

namespace waveprof::analysis {
namespace {

using model::first_from;
using model::interpolated;
using model::Time;
using Points = model::Curve;

// A reading and its span have the same ticks, but are turned into nanoseconds separately.
constexpr Time kSameMomentNs = 20'000;

template <class Key>
const Points& points_of(const std::map<Key, Points>& series, Key key) {
  static const Points none;
  const auto found = series.find(key);
  return found == series.end() ? none : found->second;
}

std::optional<double> reading_at(const Points& points, Time time) {
  auto nearest = first_from(points, time);
  if (points.empty()) return std::nullopt;
  if (nearest == points.end() ||
      (nearest != points.begin() && time - nearest[-1].first < nearest->first - time)) {
    --nearest;
  }
  const Time gap = std::max(time, nearest->first) - std::min(time, nearest->first);
  return gap <= kSameMomentNs ? std::optional(nearest->second) : std::nullopt;
}

}  // namespace

Readings::Readings(const model::Trace& trace, std::string_view series_name)
    : catalog_(trace.catalog),
      is_thread_time_(series_name == series_of(model::HostQuantity::kThreadCpuTime).name) {
  for (const model::SeriesPoint& point : trace.series_points) {
    const model::Series& series = catalog_[point.series];
    if (catalog_[series.name] != series_name) continue;
    (is_set(series.thread) ? exact_[series.thread] : polled_[series.process])
        .emplace_back(point.time, point.value);
  }
  for (auto& [thread, points] : exact_) std::sort(points.begin(), points.end());
  for (auto& [process, points] : polled_) std::sort(points.begin(), points.end());
  if (is_thread_time_) add_time_on_cpu(trace);
}

void Readings::add_time_on_cpu(const model::Trace& trace) {
  std::vector<model::OffCpu> stretches(trace.off_cpu.begin(), trace.off_cpu.end());
  std::sort(stretches.begin(), stretches.end(),
            [](const model::OffCpu& a, const model::OffCpu& b) { return a.start < b.start; });
  for (const model::OffCpu& stretch : stretches) {
    Points& points = off_cpu_[stretch.thread];
    const double before = points.empty() ? 0 : points.back().second;
    points.emplace_back(stretch.start, before);
    points.emplace_back(stretch.end, before + (stretch.end - stretch.start));
  }
}

double Readings::change(model::ThreadId thread, Time start, Time end) const {
  const Points& exact = points_of(exact_, thread);
  const std::optional<double> before = reading_at(exact, start);
  const std::optional<double> after = reading_at(exact, end);
  if (before && after) return *after - *before;
  const Points& points =
      is_thread_time_ ? points_of(off_cpu_, thread) : points_of(polled_, catalog_[thread].process);
  const double estimate = interpolated(points, end) - interpolated(points, start);
  return is_thread_time_ ? (end - start) - estimate : estimate;
}

double Readings::whole_change(model::ThreadId thread) const {
  const Points& exact = points_of(exact_, thread);
  const Points& polled = points_of(polled_, catalog_[thread].process);
  // A process that was killed took no last reading.
  const bool closed = (catalog_[catalog_[thread].process].flags & model::Process::kUnclosed) == 0;
  if (exact.empty()) return polled.empty() ? 0 : polled.back().second - polled.front().second;
  const auto last = closed || polled.empty() ? exact.back() : std::max(exact.back(), polled.back());
  return last.second - exact.front().second;
}

}  // namespace waveprof::analysis
