#include "trace/select/ranges.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"

namespace waveprof::trace {
namespace {

bool covers(const auto& stretches_by_owner, auto owner, Time start, Time end) {
  const auto stretches = stretches_by_owner.find(owner);
  return stretches != stretches_by_owner.end() && stretches->second.cover(start, end);
}

// A misspelt name among good ones would otherwise go unnoticed.
void check_patterns(const std::vector<std::string>& patterns, const Survey& survey,
                    Catalog& catalog) {
  std::vector<std::string> names(survey.range_names.begin(), survey.range_names.end());
  // Some files name the range of a kernel, and do not have the range itself.
  for (const Scope& scope : catalog.all<Scope>()) {
    if (is_range(scope.domain)) names.emplace_back(catalog[scope.name]);
  }
  std::vector<std::string> complaints;
  for (const std::string& pattern : patterns) {
    const auto is_match = [&](const std::string& name) { return fits(pattern, name); };
    if (std::any_of(names.begin(), names.end(), is_match)) continue;
    const std::string guess = nearest(pattern, names);
    complaints.push_back(
        fmt::format("the input has no range named '{}'{}", printable(pattern),
                    guess.empty() ? "" : fmt::format("; did you mean '{}'?", printable(guess))));
  }
  if (complaints.size() == patterns.size()) throw Error(join(complaints, "\n"));
  for (const std::string& complaint : complaints) catalog.add_note(complaint);
}

}  // namespace

void Stretches::finish() {
  std::sort(stretches_.begin(), stretches_.end());
  size_t kept = 0;
  for (const auto& [start, end] : stretches_) {
    if (kept > 0 && start <= stretches_[kept - 1].second) {
      stretches_[kept - 1].second = std::max(stretches_[kept - 1].second, end);
    } else {
      stretches_[kept++] = {start, end};
    }
  }
  stretches_.resize(kept);
}

bool Stretches::cover(Time start, Time end) const {
  const auto next =
      std::partition_point(stretches_.begin(), stretches_.end(),
                           [&](const auto& stretch) { return stretch.first <= start; });
  return next != stretches_.begin() && next[-1].second >= end;
}

RangeRule::RangeRule(const std::vector<std::string>& patterns, Survey& survey, Catalog& catalog)
    : survey_(survey), catalog_(catalog), is_wanted_(catalog, [&patterns](std::string_view name) {
        return std::any_of(patterns.begin(), patterns.end(),
                           [&](const std::string& pattern) { return fits(pattern, name); });
      }) {
  check_patterns(patterns, survey, catalog);
  for (const Span& range : survey.ranges) {
    if (!is_wanted_(range.name)) continue;
    const ProcessId process = catalog[range.thread].process;
    const bool detached = (range.flags & Span::kDetached) != 0;
    (detached ? of_all_threads_[process] : of_thread_[range.thread]).add(range);
    of_any_thread_[process].add(range);
  }
  for (auto& [thread, stretches] : of_thread_) stretches.finish();
  for (auto& [process, stretches] : of_all_threads_) stretches.finish();
  for (auto& [process, stretches] : of_any_thread_) stretches.finish();
}

// A scope comes after its parent, so each is judged once, however long its path is.
bool RangeRule::matches(ScopeId scope) {
  while (scope_matches_.size() <= index_of(scope)) {
    const Scope& next = catalog_.table<Scope>()[scope_matches_.size()];
    scope_matches_.push_back(scope_matches_[index_of(next.parent)] || is_wanted_(next.name));
  }
  return scope_matches_[index_of(scope)];
}

bool RangeRule::inside(ThreadId thread, Time start, Time end) const {
  return covers(of_thread_, thread, start, end) ||
         covers(of_thread_, survey_.autograd.waiter_for(thread, start), start, end) ||
         covers(of_all_threads_, catalog_[thread].process, start, end);
}

bool RangeRule::keep(const SeriesPoint& row) const {
  return covers(of_any_thread_, owner_of(catalog_, row), row.time, row.time);
}

}  // namespace waveprof::trace
