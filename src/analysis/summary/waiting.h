// Where threads were blocked, by the user's function and line.
#pragma once

#include <map>
#include <vector>

#include "analysis/summary/summary.h"

namespace waveprof::analysis {

// The blocked time that a wait's stack stands for.
inline uint64_t charged_ns(const model::OffCpu& wait) {
  return wait.end - std::min(wait.start, wait.end) + wait.unseen_ns;
}

// Memory grows with the number of threads and stacks, not of waits.
class WaitingTotals {
 public:
  void add(const model::OffCpu& wait);
  // Rows with the same key are not joined yet.
  std::vector<WaitingRow> rows(const model::Catalog& catalog) const;

 private:
  struct Key {
    model::ThreadId thread;
    model::StackId stack;
    model::StringId cause;

    auto operator<=>(const Key&) const = default;
  };
  struct Total {
    uint64_t ns = 0;
    uint64_t longest_ns = 0;
    model::Time first = ~model::Time{0};
  };

  std::map<Key, Total> totals_;
};

model::ResultTable waiting_table(const Summary& summary);

}  // namespace waveprof::analysis
