#pragma once

#include <fmt/core.h>

#include <vector>

#include "threadtrace/records.h"

namespace waveprof::threadtrace {

// Keeps the earliest problem of each kind and counts the rest, so a ruined stream gives a few
// lines.
class ProblemLog {
 public:
  template <class... Args>
  void add(Problem::Kind kind, uint64_t offset, fmt::format_string<Args...> cause, Args&&... args) {
    if (Problem* earliest = count(kind, offset)) {
      earliest->cause = fmt::vformat(cause, fmt::make_format_args(args...));
    }
  }

  std::vector<Problem> in_stream_order() const;

 private:
  Problem* count(Problem::Kind kind, uint64_t offset);  // null if an earlier one is known

  std::vector<Problem> problems_;
};

}  // namespace waveprof::threadtrace
