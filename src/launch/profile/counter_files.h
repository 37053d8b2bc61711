// The YAML files of a workload: its options, and each pass's counters as AMD's tools read them.
#pragma once

#include <string>

#include "launch/profile/request.h"

namespace waveprof::launch {

// X[] becomes X[0], X[1] and so on.
CounterSet with_channels_spelled_out(const CounterSet& set, const Gpu& gpu);

// AMD's tools add up a counter's instances, and know no X_ACCUM, unless told otherwise.
bool needs_definitions(const CounterSet& set);
std::string counter_definitions(const CounterSet& set, const Gpu& gpu);  // "" if it needs none

std::string counter_list_path(const std::string& workload, const std::string& pass_name);
std::string counter_definitions_path(const std::string& workload, const std::string& pass_name);

// Writes profiling_config.yaml and perfmon/.
void write_counter_files(const ProfileRequest& request, const ProfilePlan& plan, const Gpu& gpu);

}  // namespace waveprof::launch
