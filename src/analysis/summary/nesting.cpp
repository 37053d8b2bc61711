#include "analysis/summary/nesting.h"

#include <algorithm>

namespace waveprof::analysis {
namespace {

constexpr size_t kFewestRunsToJoin = 16;

}  // namespace

Nesting::Inside Nesting::add(const model::Span& span, uint64_t duration) {
  Inside inside;
  for (; !levels_.empty() && levels_.back().depth > span.depth; levels_.pop_back()) {
    if (levels_.back().depth == span.depth + 1) inside.callees_ns = levels_.back().nanoseconds;
  }
  if (levels_.empty() || levels_.back().depth < span.depth) {
    levels_.push_back({span.depth, span.start});
  }
  levels_.back().nanoseconds += duration;

  Recent& recent = recent_[model::index_of(span.name) % std::size(recent_)];
  if (recent.runs == nullptr || recent.name != span.name) recent = {span.name, &runs_[span.name]};
  std::vector<Run>& runs = *recent.runs;
  // Some files have the outer span first.
  if (!runs.empty() && runs.back().start <= span.start && span.end <= runs.back().end) {
    inside.repeated_ns = duration;
    return inside;
  }
  while (!runs.empty() && span.start <= runs.back().start && runs.back().end <= span.end) {
    inside.repeated_ns += runs.back().nanoseconds;
    runs.pop_back();
  }
  if (runs.size() == runs.capacity() && runs.size() >= kFewestRunsToJoin) join_runs(runs);
  runs.emplace_back() = {span.start, span.end, duration};
  return inside;
}

// A span that is still open holds all the runs of a level or none, so those can become one.
void Nesting::join_runs(std::vector<Run>& runs) const {
  // Where the level of a run ends.
  const auto limit_of = [this](const Run& run) {
    const auto next = std::partition_point(levels_.begin(), levels_.end(), [&](const Level& level) {
      return level.start <= run.start;
    });
    return next == levels_.end() ? ~model::Time{0} : next->start;
  };
  size_t last = 0;
  model::Time limit = limit_of(runs[0]);
  for (size_t next = 1; next < runs.size(); ++next) {
    if (runs[next].start >= limit) {
      runs[++last] = runs[next];
      limit = limit_of(runs[last]);
      continue;
    }
    runs[last].start = std::min(runs[last].start, runs[next].start);
    runs[last].end = std::max(runs[last].end, runs[next].end);
    runs[last].nanoseconds += runs[next].nanoseconds;
  }
  runs.resize(last + 1);
  runs.reserve(2 * runs.size());
}

}  // namespace waveprof::analysis
