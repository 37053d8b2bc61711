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

  std::vector<Run>& runs = runs_[span.name];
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
  runs.push_back({span.start, span.end, duration});
  return inside;
}

// A span that is still open holds all the runs of a level or none, so those can become one.
void Nesting::join_runs(std::vector<Run>& runs) const {
  const auto level_of = [this](const Run& run) {
    return std::partition_point(levels_.begin(), levels_.end(),
                                [&](const Level& level) { return level.start <= run.start; });
  };
  size_t last = 0;
  for (size_t next = 1; next < runs.size(); ++next) {
    if (level_of(runs[next]) != level_of(runs[last])) {
      runs[++last] = runs[next];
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
