#pragma once

#include <algorithm>
#include <unordered_map>
#include <vector>

#include "launch/plan.h"

namespace waveprof::launch {

// When each process collects, as its agent reports, so that watchers obey pauses and periods too.
class CollectionLog {
 public:
  // Adds the variable that makes the plan's agents report.
  CollectionLog(const Plan& plan, Variables& variables);
  CollectionLog(const CollectionLog&) = delete;
  CollectionLog& operator=(const CollectionLog&) = delete;
  ~CollectionLog();

  // Takes in the reports that have arrived.
  void refresh();
  bool is_collecting(uint32_t pid);

  // Calls `visit(start, end)` for the parts of a stretch of time in which the process collected.
  template <class Visit>
  void for_collected(uint32_t pid, model::Time start, model::Time end, Visit visit) {
    const std::vector<model::Time>& flips = flips_[pid];
    for (size_t next = std::upper_bound(flips.begin(), flips.end(), start) - flips.begin();
         start < end; ++next) {
      const model::Time until = next < flips.size() ? std::min(flips[next], end) : end;
      if (collects_after(next)) visit(start, until);
      start = until;
    }
  }

 private:
  bool collects_after(size_t flips) const { return starts_collecting_ == (flips % 2 == 0); }

  int file_;
  bool starts_collecting_;
  std::unordered_map<uint32_t, std::vector<model::Time>> flips_;  // by process
};

}  // namespace waveprof::launch
