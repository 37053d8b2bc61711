#pragma once

#include <string>

#include "analysis/metrics/kernel_verdict.h"

namespace waveprof::report {

// Boxes from the compute units down to memory, with the traffic on the lines between them.
std::string render_memory_chart(const metrics::MemoryChart& chart);

}  // namespace waveprof::report
