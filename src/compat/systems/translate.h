// From rocprof-sys's settings to the typed plan and outputs. Nothing beyond here sees a setting.
#pragma once

#include "compat/settings/settings.h"
#include "compat/systems/outputs.h"
#include "launch/plan.h"

namespace waveprof::compat {

// Adds sampling, windows, runtimes, series and the program's variables to the plan, and returns
// the files to make of its capture. The caller may change both, and then calls add_readings().
SystemsOutputs translate(const Settings& settings, OutputPlace place, launch::Plan& plan);

// Replaces what the plan traces on GPUs.
void set_gpu_tracing(const Settings& settings, launch::Plan& plan);

// The parts of translate().
void add_series(const Settings& settings, launch::SeriesPlan& series);
std::vector<NetworkEvent> network_events(const Settings& settings);  // all of one interface
CallGraphOutputs call_graph_outputs(const Settings& settings);
trace::Omissions omissions_of(const Settings& settings, const launch::Plan& plan);

bool samples_stacks(const Settings& settings);
uint64_t seconds_to_ns(double seconds);  // 0 for a negative time

}  // namespace waveprof::compat
