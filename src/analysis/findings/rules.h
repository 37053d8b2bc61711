// The rules that turn a trace into findings. Each adds those that are worth raising.
#pragma once

#include "analysis/findings/idle_gaps.h"
#include "analysis/findings/steady_state.h"
#include "analysis/summary/summary.h"

namespace waveprof::analysis {

void find_idle_problems(const SteadyState& steady, const Activity& activity, const IdleGaps& gaps);
// Returns whether it was raised.
bool find_data_loading(const SteadyState& steady, const Activity& activity, const IdleGaps& gaps);
void find_operator_problems(const SteadyState& steady, const IdleGaps& gaps);
void find_exposed_communication(const SteadyState& steady);
void find_launch_shape_problems(const SteadyState& steady, const Activity& activity);
void find_page_migration(const SteadyState& steady);
// These two need counters that were sampled over time. The first goes after other rules on kernels.
void find_kernel_limits(const SteadyState& steady);
void find_throttled_clock(const SteadyState& steady);
void find_slow_steps(const SteadyState& steady, const Activity& activity,
                     std::vector<Finding>& findings);
// In the stretch that a monitor kept for it.
void find_late_step(const WorkLog& log, const Activity& activity, std::vector<Finding>& findings);
void find_host_problems(const Activity& activity, const Summary& summary,
                        std::vector<Finding>& findings);

// A sentence for when nothing stands out. Empty if too little of the work has a model.
std::string describe_nearness_to_roofs(const SteadyState& steady);

}  // namespace waveprof::analysis
