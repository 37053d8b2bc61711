#pragma once

#include <string>

#include "analysis/summary/summary.h"

namespace waveprof::report {

// How long a step takes, where that time goes, and how near to the GPU's peaks it runs. Without
// steps, as much of that as the whole run tells. May be empty.
std::string steps_text(const analysis::Summary& summary);

}  // namespace waveprof::report
