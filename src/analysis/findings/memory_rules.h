#pragma once

#include "analysis/findings/finding.h"
#include "analysis/summary/summary.h"

namespace waveprof::analysis {

// `out-of-memory` and `memory-growth`, each once, for the GPU where it is worst. They need only the
// summary, so a capture that is too large for other findings has them too.
void find_memory_problems(const Summary& summary, std::vector<Finding>& findings);

}  // namespace waveprof::analysis
