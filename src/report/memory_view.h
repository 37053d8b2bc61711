#pragma once

#include <string>

#include "analysis/summary/summary.h"

namespace waveprof::report {

// A line or two on the peak of the fullest GPU, and of the host. May be empty.
std::string memory_text(const analysis::Summary& summary);
// Whether a GPU came near enough to its limit for its holders to deserve room on the first screen.
bool is_memory_tight(const analysis::Summary& summary);

}  // namespace waveprof::report
