// Records the calls and loops that probes report.
#pragma once

#include "binary/patch/image.h"

namespace waveprof::agent::probes {

// Before the first probe is switched on, in each recording. The options hold for the process.
void begin_calls(const binary::patch::RuntimeOptions& options);

}  // namespace waveprof::agent::probes
