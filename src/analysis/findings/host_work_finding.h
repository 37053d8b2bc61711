// Words the finding about a GPU that waits for the host, from what the host was seen to do.
#pragma once

#include "analysis/findings/host_work.h"
#include "analysis/findings/steady_state.h"

namespace waveprof::analysis {

// Adds to the evidence, and replaces the title and the advice where it knows better. Returns the
// share of the host's time that the advice is about.
double explain_host_work(const HostWork& work, const SteadyState& steady, bool has_launch_calls,
                         Finding& finding);

}  // namespace waveprof::analysis
