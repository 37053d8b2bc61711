#include "trace/link/open_spans.h"

#include <algorithm>
#include <tuple>

namespace waveprof::trace {

void OpenSpans::restart() {
  const auto ends_first = [](const Interval& a, const Interval& b) {
    return std::tie(a.end, b.start) < std::tie(b.end, a.start);
  };
  if (!std::is_sorted(spans_.begin(), spans_.end(), ends_first)) {
    std::stable_sort(spans_.begin(), spans_.end(), ends_first);
  }
  unseen_ = spans_.size();
  open_.clear();
  with_path_ = 0;
  has_started_ = true;
}

void OpenSpans::push(const Interval& span) {
  open_.push_back({span, std::max(span.start, open_.empty() ? 0 : open_.back().latest_start)});
}

// Spans that nest close from the top. One that closes further down takes the paths above it along,
// and they have to be made again. To keep that rare, twice as many spans as are in the way are put
// in the order in which they will close. With n overlapping spans, each then moves log n times.
void OpenSpans::close_all_after(Time time) {
  while (!open_.empty() && open_.back().span.start > time) open_.pop_back();
  with_path_ = std::min(with_path_, open_.size());
  if (open_.empty() || open_.back().latest_start <= time) return;

  const auto is_sound = [&](const Open& open) { return open.latest_start <= time; };
  const size_t in_the_way =
      open_.end() - std::partition_point(open_.begin(), open_.end(), is_sound);
  const size_t kept = open_.size() - std::min(open_.size(), 2 * in_the_way);
  std::vector<Interval> moved;
  for (const Open& open : std::span(open_).subspan(kept)) {
    if (open.span.start <= time) moved.push_back(open.span);
  }
  std::stable_sort(moved.begin(), moved.end(),
                   [](const Interval& a, const Interval& b) { return a.start < b.start; });
  open_.resize(kept);
  with_path_ = std::min(with_path_, kept);
  for (const Interval& span : moved) push(span);
}

ScopeId OpenSpans::path_at(Time time, bool is_instant, ScopeId outer, Catalog& catalog) {
  if (!has_started_) restart();
  close_all_after(time);
  for (; unseen_ > 0; --unseen_) {
    const Interval& span = spans_[unseen_ - 1];
    if (span.end < time || (span.end == time && !is_instant)) break;
    if (span.start <= time) push(span);
  }
  if (std::exchange(outer_, outer) != outer) with_path_ = 0;
  ScopeId path = with_path_ == 0 ? outer : open_[with_path_ - 1].path;
  for (; with_path_ < open_.size(); ++with_path_) {
    Open& open = open_[with_path_];
    path = open.path = catalog.add(Scope{path, open.span.name, open.span.domain});
  }
  return path;
}

ScopeId OpenSpans::look_up(Time time, Catalog& catalog) {
  if (changes_.empty()) {
    for (const Interval& span : spans_) {
      changes_.emplace_back(span.start, ScopeId{});
      changes_.emplace_back(span.end, ScopeId{});
    }
    std::sort(changes_.begin(), changes_.end(), std::greater());
    restart();
    for (auto& [moment, path] : changes_) path = path_at(moment, false, {}, catalog);
  }
  const auto* change = std::partition_point(changes_.begin(), changes_.end(),
                                            [&](const auto& each) { return each.first > time; });
  return change == changes_.end() ? ScopeId{} : change->second;
}

}  // namespace waveprof::trace
