#include "formats/selection/ranges.h"

#include <fnmatch.h>

#include <algorithm>

#include "base/error.h"
#include "base/text.h"

namespace waveprof::formats {
namespace {

void add_stretch(std::map<Time, Time>& stretches, Time start, Time end) {
  auto next = stretches.upper_bound(start);
  if (next != stretches.begin() && std::prev(next)->second >= start) start = (--next)->first;
  for (; next != stretches.end() && next->first <= end; next = stretches.erase(next)) {
    end = std::max(end, next->second);
  }
  stretches[start] = end;
}

bool covers(const auto& stretches_by_owner, auto owner, Time start, Time end) {
  const auto stretches = stretches_by_owner.find(owner);
  if (stretches == stretches_by_owner.end()) return false;
  const auto next = stretches->second.upper_bound(start);
  return next != stretches->second.begin() && std::prev(next)->second >= end;
}

}  // namespace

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
    add_stretch(detached ? of_all_threads_[process] : of_thread_[range.thread], range.start,
                range.end);
    add_stretch(of_any_thread_[process], range.start, range.end);
  }
  std::vector<std::string> names;
  for (const auto& [name, matched] : verdicts_) {
    if (matched) return;
    names.emplace_back(catalog[name]);
  }
  const std::string guess = nearest(patterns_[0], names);
  fail("the input has no range named '{}'{}", printable(join(patterns_, "' or '")),
       guess.empty() ? "" : fmt::format("; did you mean '{}'?", printable(guess)));
}

bool RangeRule::matches(StringId name) {
  const auto [verdict, is_new] = verdicts_.try_emplace(name, false);
  if (!is_new) return verdict->second;
  const std::string text(catalog_[name]);
  return verdict->second =
             std::any_of(patterns_.begin(), patterns_.end(), [&](const auto& pattern) {
               return pattern == text || fnmatch(pattern.c_str(), text.c_str(), 0) == 0;
             });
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

}  // namespace waveprof::formats
