// Finds the lines that hold more with every step.
//
// A cache that is filled and dropped, or a queue of fixed length, stops setting records after its
// first round, and a tensor that is replaced by a longer one stays one block. So a place counts
// only if both its bytes and its blocks set records in the first, the middle and the last third of
// the steps in which it runs.
#pragma once

#include "analysis/memory/ledger.h"
#include "analysis/summary/busy_time.h"

namespace waveprof::analysis {

struct WorkLane;
class WorkLog;

// How a GPU's run went.
struct Course {
  std::vector<model::Time> step_starts;  // on the host, which allocates long before the GPU runs
  Interval work;

  // If it ended for lack of memory: who was refused, and what each origin held then.
  bool has_failed = false;
  OriginId refused{};
  std::map<OriginId, uint64_t> held_bytes;
};

std::vector<model::Time> step_starts_on_host(const WorkLog& log, const WorkLane& lane,
                                             model::Time end_of_work);

// The fastest first. In the driver's ledger, growth that no one place accounts for counts too.
std::vector<MemoryGrowth> find_growth(const Ledger& ledger, const Origins& origins,
                                      const Course& course, bool is_of_driver);

}  // namespace waveprof::analysis
