// What the settings add to a plan.
#pragma once

#include <string>
#include <vector>

#include "analysis/call_graph/components.h"
#include "launch/recording.h"
#include "launch/settings/settings.h"

namespace waveprof::launch {

void add_gpu_tracing(const Settings& settings, Plan& plan);
// These leave the plan as it is unless the settings ask for something.
void add_stack_sampling(const Settings& settings, Plan& plan);
void add_runtimes(const Settings& settings, Plan& plan);
// Series, CPU counters, and the readings that profiles need. Returns the counters that work here.
std::vector<std::string> add_series(const Settings& settings, Plan& plan);

bool samples_stacks(const Settings& settings);
std::vector<const analysis::Component*> chosen_components(const Settings& settings);

uint64_t seconds_to_ns(double seconds);  // 0 for a negative time

}  // namespace waveprof::launch
