#pragma once

#include "binary/patch/image.h"

namespace waveprof::agent::probes {

// For a site that has become hot: switches it off and says so, or else starts its count again.
void throttle_if_short(binary::patch::Site& site, const binary::patch::RuntimeOptions& options);

}  // namespace waveprof::agent::probes
