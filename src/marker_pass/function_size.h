// Measures functions against SQTT_INSTRUMENT_FUNCTIONS.
//
// What counts is the size after optimisation. The size before says little: in a template library, a
// long function may come to one instruction, and a short one to hundreds.
#pragma once

#include <map>

#include "settings.h"
#include "site.h"

namespace waveprof::marker_pass {

// For one copy of a function, from the placeholder of its entry to that of its exit.
bool scope_exceeds_threshold(const Site& entry, const Settings& settings);

// Before inlining: the most that a function is likely to come to.
class SizeForecast {
 public:
  explicit SizeForecast(const Settings& settings) : settings_(settings) {}

  bool may_exceed_threshold(llvm::Function& function);

 private:
  uint64_t greatest_size(llvm::Function& function);

  const Settings& settings_;
  std::map<const llvm::Function*, uint64_t> known_;
};

}  // namespace waveprof::marker_pass
