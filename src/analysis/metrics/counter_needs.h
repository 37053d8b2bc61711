// Which hardware counters metrics are made of: what a profile has to collect for them.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "analysis/metrics/catalogue.h"

namespace waveprof::metrics {

// Names are the chip's own, in three forms:
//   TCC_HIT_sum           added up over a block's instances; all of TCC_HIT[] will do instead
//   TCC_HIT[]             every channel, stored as TCC_HIT[0], TCC_HIT[1], ...
//   SQ_LEVEL_WAVES_ACCUM  a level counter (SQ_LEVEL_WAVES) added up over cycles
using CounterNames = std::set<std::string>;

struct MetricNeeds {
  std::string id;    // "17.1.2"; a table's id for its rows per channel; or ""
  std::string name;  // the metric's, or "normalization"
  CounterNames counters;
};

// One entry for each row of `blocks` that has counters and can be collected on this chip. If any
// row is a count, two more have the counters that the normal units divide by.
std::vector<MetricNeeds> counter_needs(const Catalogue& catalogue,
                                       const std::vector<Block>& blocks);

// Gathers every column that evaluating some definitions may read, alternatives included.
class ReadableColumns {
 public:
  explicit ReadableColumns(const Catalogue& catalogue) : catalogue_(catalogue) {}

  void add(const Metric& metric, bool per_channel = false);
  void add(const Formula& formula, bool per_channel = false);
  void add(const std::vector<Block>& blocks);
  const CounterNames& names() const { return names_; }

 private:
  const Catalogue& catalogue_;
  CounterNames names_;
};

// The name under which a counter is read for one channel; `index` may be empty.
std::string channel_column(const std::string& counter, const std::string& index);

}  // namespace waveprof::metrics
