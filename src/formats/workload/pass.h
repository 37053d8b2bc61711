// One run of the program, or one file of counters, before the passes are joined.
#pragma once

#include <limits>
#include <string>
#include <unordered_map>
#include <vector>

#include "formats/workload/dispatches.h"

namespace waveprof::formats {

inline constexpr double kNoValue = std::numeric_limits<double>::quiet_NaN();

// A dispatch is timed once in each pass.
struct Timing {
  uint32_t row;
  uint32_t weight;  // how many rows of a long file carry it
  double duration;
};

struct Pass {
  std::string name;
  bool is_long = false;
  // Its dispatches only add counters to those of the other passes.
  bool is_supplement = false;
  Dispatches dispatches;  // without the durations
  std::vector<Timing> timings;
  std::vector<uint64_t> counter_sets;  // of a long pass: a hash of each row's counter names
};

// Gives each distinct text its place in a list.
class NameIndex {
 public:
  explicit NameIndex(std::vector<std::string>& names);
  uint32_t operator()(std::string_view name);

 private:
  struct Hash {
    using is_transparent = void;
    size_t operator()(std::string_view text) const { return std::hash<std::string_view>()(text); }
  };

  std::vector<std::string>& names_;
  std::unordered_map<std::string, uint32_t, Hash, std::equal_to<>> places_;
};

// Decides which of a file's counters to keep, whatever the case of their names.
class CounterMatcher {
 public:
  explicit CounterMatcher(const WantedCounters& wanted);

  // The name to keep a counter under, or "". Channels are kept in place of a wanted sum too,
  // unless `has_sum` says that the sum is there.
  std::string match(std::string_view stored_name, bool has_sum = false) const;
  bool keeps_all() const { return keeps_all_; }
  // For a pass that was read with all its counters.
  void keep_wanted(Pass& pass) const;
  // Files the counters that are wanted as X@level under that name too.
  void name_level_counters(Pass& pass) const;

 private:
  std::string find(const std::string& upper_name) const;

  const WantedCounters& wanted_;
  bool keeps_all_;
  std::unordered_map<std::string, std::string> by_upper_name_;
};

// A file with a column for each counter, or with a row for each dispatch and counter. Several
// files must all be of the second kind, and are read as one.
Pass read_pass(const std::vector<std::string>& paths, const CounterMatcher& matcher);

}  // namespace waveprof::formats
