#pragma once

#include "analysis/metrics/study.h"

namespace waveprof::metrics {

// Sets the study's top kernels and rows. The GPU, dispatch and operator filters come first, and
// kernel ids are places among what they leave. A filter that matches nothing is a UsageError.
void select_dispatches(Study& study);

}  // namespace waveprof::metrics
