#include "trace/select/omission_rule.h"

#include <algorithm>

#include "model/host_series.h"
#include "model/user_api.h"

namespace waveprof::trace {
namespace {

bool any_found_in(const std::vector<Pattern>& patterns, std::string_view name) {
  return std::ranges::any_of(patterns, [name](const Pattern& each) { return each.found_in(name); });
}

}  // namespace

Process first_process(const Catalog& catalog) {
  Process first{};
  for (const Process& process : catalog.all<Process>()) {
    if (first.start == 0 || (process.start != 0 && process.start < first.start)) first = process;
  }
  return first;
}

OmissionRule::OmissionRule(const Omissions& omissions, const Trace& whole, Catalog& catalog)
    : omissions_(omissions), catalog_(catalog), launched_(first_process(catalog_).start) {
  if (omissions.stopped_threads) {
    const StringId marker = catalog_.intern(model::kThreadTraceStopped);
    for (const Span& span : whole.spans) {
      if (span.name == marker) stops_[{span.thread, span.start}] = span.end;
    }
  }
  if (!omissions.periods_follow_cpu_time) return;
  const StringId cpu_time = catalog_.intern(series_of(model::HostQuantity::kCpuTime).name);
  for (const SeriesPoint& point : whole.series_points) {
    const Series& series = catalog_[point.series];
    if (series.name == cpu_time && !is_set(series.thread))
      cpu_time_[series.process].emplace_back(point.time, point.value);
  }
  for (auto& [process, curve] : cpu_time_) std::ranges::sort(curve);
}

bool OmissionRule::keep(Span& row) {
  if (omissions_.arguments) {
    row.details = {};
    row.site = {};
    row.value = 0;
  }
  return std::ranges::count(omissions_.domains, row.domain) == 0 && in_periods(row) &&
         !is_stopped(row.thread, row.start) && wants_name(row);
}

bool OmissionRule::keep(Sample& row) {
  const std::string_view event = catalog_[row.event];
  if (event.empty() || event == "wall" ? omissions_.timer_samples : omissions_.event_samples)
    return false;
  if (omissions_.inlined_frames) row.stack = without_inlined_frames(row.stack);
  return true;
}

bool OmissionRule::keep(const SeriesPoint& row) const {
  const Series& series = catalog_[row.series];
  if (is_set(series.thread)) return true;  // the agent's readings belong to spans
  const std::string_view name = catalog_[series.name];
  const bool omitted = name.starts_with("gpu") ? omissions_.gpu_series : omissions_.host_series;
  return !omitted || std::ranges::count(omissions_.kept_series, name) > 0;
}

bool OmissionRule::in_periods(ThreadId thread, Time time) const {
  if (omissions_.periods.empty()) return true;
  uint64_t elapsed = time - std::min(time, launched_);
  if (omissions_.periods_follow_cpu_time) {
    const auto curve = cpu_time_.find(catalog_[thread].process);
    elapsed = curve == cpu_time_.end() ? 0 : model::interpolated(curve->second, time);
  }
  return waveprof::in_periods(omissions_.periods, elapsed);
}

bool OmissionRule::is_stopped(ThreadId thread, Time time) const {
  auto stop = stops_.upper_bound({thread, time});
  if (stop == stops_.begin()) return false;
  --stop;
  return stop->first.first == thread && time <= stop->second;
}

bool OmissionRule::wants_name(const Span& span) {
  const auto calls = std::ranges::find(omissions_.calls, span.domain, &Omissions::Calls::domain);
  if (calls == omissions_.calls.end()) return true;
  const auto [known, is_new] = wanted_names_.try_emplace({span.domain, span.name});
  if (is_new) {
    const std::string_view name = catalog_[span.name];
    known->second = !any_found_in(calls->matching, name) &&
                    (calls->not_matching.empty() || any_found_in(calls->not_matching, name));
  }
  return known->second;
}

StackId OmissionRule::without_inlined_frames(StackId stack) {
  // A stack comes after its parent, so one pass in order is enough.
  while (plain_stacks_.size() <= index_of(stack)) {
    const Stack full = catalog_[StackId{static_cast<uint32_t>(plain_stacks_.size())}];
    const StackId parent = plain_stacks_[index_of(full.parent)];
    const bool inlined = (catalog_[full.frame].flags & Frame::kInlined) != 0;
    plain_stacks_.push_back(inlined ? parent : catalog_.add(Stack{parent, full.frame}));
  }
  return plain_stacks_[index_of(stack)];
}

}  // namespace waveprof::trace
