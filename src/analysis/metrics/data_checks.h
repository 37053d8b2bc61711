#pragma once

#include "analysis/metrics/study.h"

namespace waveprof::metrics {

// Finds the study's columns with gaps and its all-zero counters, and warns of what would make the
// metrics mislead.
void check_data(Study& study);

}  // namespace waveprof::metrics
