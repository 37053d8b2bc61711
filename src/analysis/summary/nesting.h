// What ran inside a call or range, worked out as they stream past in memory that does not grow
// with their number.
//
// A thread's spans arrive as they end, so those inside a span come just before it. Without depths,
// as in AMD's files, callees are not known, and a long series of repeats may be found only in part.
#pragma once

#include <unordered_map>
#include <vector>

#include "model/events.h"

namespace waveprof::analysis {

// For the spans of one thread and domain.
class Nesting {
 public:
  struct Inside {
    uint64_t callees_ns = 0;   // the spans one level down
    uint64_t repeated_ns = 0;  // what spans of the same name have counted already
  };

  Nesting() = default;
  Nesting(Nesting&&) noexcept = default;

  Inside add(const model::Span& span, uint64_t duration);

 private:
  // The finished spans under one that is still open.
  struct Level {
    uint32_t depth;
    model::Time start;
    uint64_t nanoseconds = 0;
  };

  // Finished spans of one name, none of them inside another.
  struct Run {
    model::Time start;
    model::Time end;
    uint64_t nanoseconds;
  };

  struct Recent {
    model::StringId name{};
    std::vector<Run>* runs = nullptr;
  };

  void join_runs(std::vector<Run>& runs) const;

  std::vector<Level> levels_;
  std::unordered_map<model::StringId, std::vector<Run>> runs_;
  Recent recent_[8];  // points into runs_, and saves most look-ups
};

}  // namespace waveprof::analysis
