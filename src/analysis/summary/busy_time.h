#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "analysis/summary/gpu_rows.h"
#include "base/spill_vector.h"

namespace waveprof::analysis {

struct Interval {
  model::Time start = 0;
  model::Time end = 0;

  uint64_t length() const { return end - start; }
};

// Sorts them, and joins those that touch.
void merge_intervals(std::vector<Interval>& intervals);
// How much of `interval` they cover. They must be in order and apart.
uint64_t overlap(std::span<const Interval> intervals, Interval interval);
// What is left of them without `holes`. Both must be in order and apart.
std::vector<Interval> without(std::span<const Interval> intervals, std::span<const Interval> holes);

// As in BusySplit.
enum class Busy : uint8_t { kCompute, kCommunication, kCopy };

// Splits the time that intervals cover, which come in the order of their starts.
class BusySweep {
 public:
  void add(model::Time start, model::Time end, Busy kind) {
#pragma GCC unroll 3
    for (size_t level = 0; level < kLevels; ++level) {
      if (level < model::index_of(kind)) continue;
      covered_[level] += end - std::min(end, std::max(start, until_[level]));
      until_[level] = std::max(until_[level], end);
    }
  }
  // One that is out of order, and is taken to overlap nothing.
  void add_late(uint64_t ns, Busy kind) {
    for (size_t level = model::index_of(kind); level < kLevels; ++level) covered_[level] += ns;
  }

  BusySplit split(uint64_t most_ns = UINT64_MAX) const;

 private:
  // Each level has the work of its kind and of those before it.
  static constexpr size_t kLevels = 3;
  uint64_t covered_[kLevels] = {};
  model::Time until_[kLevels] = {};
};

// The same for intervals that come roughly in order, in bounded memory. It is exact unless an
// interval comes after half a million later ones.
class BusyTime {
 public:
  void add(model::Time start, model::Time end, Busy kind) {
    window_ = {std::min(window_.start, start), std::max(window_.end, end)};
    if (start < retired_until_) [[unlikely]] {
      ++late_;
      return retired_.add_late(end - start, kind);
    }
    is_sorted_ &= recent_.empty() || recent_.back().start <= start;
    recent_.push_back(Recent{start, end - start, kind});
    if (recent_.size() == 2 * kKept) retire_all_but(kKept);
  }

  // After the last add().
  BusySplit split();
  Interval window() const { return {std::min(window_.start, window_.end), window_.end}; }
  // How many came too late to be checked for overlap.
  uint64_t late() const { return late_; }

 private:
  static constexpr size_t kKept = 1 << 19;

  struct Recent {
    model::Time start;
    uint64_t ns : 62;
    Busy kind : 2;
  };

  void retire_all_but(size_t count);

  SpillVector<Recent> recent_;
  bool is_sorted_ = true;
  BusySweep retired_;
  model::Time retired_until_ = 0;
  Interval window_{~model::Time{0}, 0};
  uint64_t late_ = 0;
};

}  // namespace waveprof::analysis
