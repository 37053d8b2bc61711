#include "trace/select/ranges.h"

#include <fnmatch.h>

#include <algorithm>

#include "base/error.h"
#include "base/text.h"

namespace waveprof::trace {
namespace {

bool covers(const auto& stretches_by_owner, auto owner, Time start, Time end) {
  const auto stretches = stretches_by_owner.find(owner);
  return stretches != stretches_by_owner.end() && stretches->second.cover(start, end);
}

bool fits(const std::string& pattern, std::string_view name) {
  return pattern == name || fnmatch(pattern.c_str(), std::string(name).c_str(), 0) == 0;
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

RangeFinder::RangeFinder(const Survey& survey, Catalog& catalog)
    : survey_(survey), catalog_(catalog) {
  for (const Span& range : survey.ranges) {
    if ((range.flags & (Span::kMark | Span::kDetached)) == 0) index_.add(range);
  }
  index_.finish(catalog);
}

ScopeId RangeFinder::find(ScopeId stated, ProcessId process, uint64_t correlation, ThreadId thread,
                          Time start) {
  if (is_set(catalog_[stated].parent)) return stated;
  // AMD's files state at most the innermost range.
  if (const Survey::Launch* launch = survey_.launch_of(process, correlation)) {
    const ScopeId found = index_.innermost(launch->thread, launch->time);
    return !is_set(stated) || catalog_[found].name == catalog_[stated].name ? found : stated;
  }
  if (!survey_.scope_names.empty()) return stated;
  // GPU work runs after its launch, so this is right only if the range waits for it.
  const ScopeId guessed = index_.innermost(thread, start);
  if (is_set(guessed)) catalog_.count_loss("ranges_inferred_from_gpu_times");
  return guessed;
}

RangeRule::RangeRule(std::vector<std::string> patterns, const Survey& survey,
                     const Catalog& catalog)
    : patterns_(std::move(patterns)), survey_(survey), catalog_(catalog) {
  for (const StringId name : survey.scope_names) matches(name);
  for (const Span& range : survey.ranges) {
    if (!matches(range.name)) continue;
    const ProcessId process = catalog[range.thread].process;
    const bool detached = (range.flags & Span::kDetached) != 0;
    (detached ? of_all_threads_[process] : of_thread_[range.thread]).add(range);
    of_any_thread_[process].add(range);
  }
  for (auto& [thread, stretches] : of_thread_) stretches.finish();
  for (auto& [process, stretches] : of_all_threads_) stretches.finish();
  for (auto& [process, stretches] : of_any_thread_) stretches.finish();
  check_patterns();
}

// A misspelt name among good ones would otherwise go unnoticed.
void RangeRule::check_patterns() const {
  std::vector<std::string> names;
  names.reserve(verdicts_.size());
  for (const auto& [name, matched] : verdicts_) names.emplace_back(catalog_[name]);
  std::vector<std::string> complaints;
  for (const std::string& pattern : patterns_) {
    const auto is_match = [&](const std::string& name) { return fits(pattern, name); };
    if (std::any_of(names.begin(), names.end(), is_match)) continue;
    const std::string guess = nearest(pattern, names);
    complaints.push_back(
        fmt::format("the input has no range named '{}'{}", printable(pattern),
                    guess.empty() ? "" : fmt::format("; did you mean '{}'?", printable(guess))));
  }
  if (complaints.size() == patterns_.size()) throw Error(join(complaints, "\n"));
  for (const std::string& complaint : complaints) warn("{}", complaint);
}

bool RangeRule::matches(StringId name) {
  const auto [verdict, is_new] = verdicts_.try_emplace(name, false);
  if (is_new) {
    verdict->second = std::any_of(patterns_.begin(), patterns_.end(), [&](const auto& pattern) {
      return fits(pattern, catalog_[name]);
    });
  }
  return verdict->second;
}

bool RangeRule::matches(ScopeId scope) {
  while (is_set(scope) && !matches(catalog_[scope].name)) scope = catalog_[scope].parent;
  return is_set(scope);
}

bool RangeRule::inside(ThreadId thread, Time start, Time end) const {
  return covers(of_thread_, thread, start, end) ||
         covers(of_all_threads_, catalog_[thread].process, start, end);
}

bool RangeRule::keep(const SeriesPoint& row) const {
  return covers(of_any_thread_, owner_of(catalog_, row), row.time, row.time);
}

}  // namespace waveprof::trace
