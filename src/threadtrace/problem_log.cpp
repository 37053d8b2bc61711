#include "threadtrace/problem_log.h"

#include <algorithm>

namespace waveprof::threadtrace {

Problem* ProblemLog::count(Problem::Kind kind, uint64_t offset) {
  for (Problem& problem : problems_) {
    if (problem.kind != kind) continue;
    ++problem.count;
    if (problem.offset <= offset) return nullptr;
    problem.offset = offset;
    return &problem;
  }
  return &problems_.emplace_back(Problem{kind, offset});
}

std::vector<Problem> ProblemLog::in_stream_order() const {
  std::vector<Problem> sorted = problems_;
  std::stable_sort(sorted.begin(), sorted.end(),
                   [](const Problem& a, const Problem& b) { return a.offset < b.offset; });
  return sorted;
}

}  // namespace waveprof::threadtrace
