// Turns the changes that a user names into one that can be replayed.
#pragma once

#include <string>
#include <vector>

#include "analysis/replay/change.h"
#include "analysis/steps/work_log.h"

namespace waveprof::analysis {

struct SpeedUp {
  enum class Of { kKernel, kOperator, kModule };

  Of of{};
  std::string pattern;
  double factor = 1;
};

struct WhatIf {
  std::vector<SpeedUp> speed_ups;
  bool has_no_launch_cost = false;
  bool overlaps_communication = false;
  std::string gpu;
};

struct NamedChange {
  Change change;
  std::vector<std::string> parts;  // a sentence for each, with what it applies to
  std::vector<std::string> notes;
};

// A name that nothing in the steady state has is an Error.
NamedChange change_for(const WhatIf& what_if, const WorkLog& log);

}  // namespace waveprof::analysis
