// The rules that turn a trace into findings. Each appends those that are worth raising.
#pragma once

#include "analysis/findings/finding.h"
#include "analysis/findings/idle_gaps.h"
#include "analysis/summary/summary.h"

namespace waveprof::analysis {

void find_idle_problems(const Activity& activity, const IdleGaps& gaps,
                        std::vector<Finding>& findings);
void find_launch_shape_problems(const Activity& activity, const Summary& summary,
                                std::vector<Finding>& findings);
void find_host_problems(const Activity& activity, const Summary& summary,
                        std::vector<Finding>& findings);

}  // namespace waveprof::analysis
