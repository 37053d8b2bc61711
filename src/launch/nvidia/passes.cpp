#include "launch/nvidia/passes.h"

#include <algorithm>
#include <set>

namespace waveprof::launch {
namespace {

class Packer {
 public:
  explicit Packer(const PassCounter& passes_of) : passes_of_(passes_of) {}

  void add(const CounterSet& group) {
    CounterSet missing;
    for (const std::string& name : group) {
      if (placed_.insert(name).second) missing.push_back(name);
    }
    if (missing.empty() || place(missing)) return;
    for (const std::string& name : missing) {
      if (missing.size() == 1 || !place({name})) replayed_.push_back(name);
    }
  }

  std::vector<CounterSet> finish() && {
    if (!replayed_.empty()) sets_.push_back(std::move(replayed_));
    return std::move(sets_);
  }

 private:
  // False when the names do not fit even an empty pass.
  bool place(const CounterSet& names) {
    if (passes_of_(names) > 1) return false;
    for (CounterSet& set : sets_) {
      CounterSet joined = set;
      joined.insert(joined.end(), names.begin(), names.end());
      if (passes_of_(joined) > 1) continue;
      set = std::move(joined);
      return true;
    }
    sets_.push_back(names);
    return true;
  }

  const PassCounter& passes_of_;
  std::set<std::string> placed_;
  std::vector<CounterSet> sets_;
  CounterSet replayed_;
};

}  // namespace

std::vector<CounterSet> pack_counters(std::vector<CounterSet> groups,
                                      const PassCounter& passes_of) {
  std::stable_sort(groups.begin(), groups.end(),
                   [](const CounterSet& a, const CounterSet& b) { return a.size() > b.size(); });
  Packer packer(passes_of);
  for (const CounterSet& group : groups) packer.add(group);
  return std::move(packer).finish();
}

}  // namespace waveprof::launch
