#pragma once

#include <span>
#include <string>

#include "analysis/metrics/hotspots.h"

namespace waveprof::report {

struct HotspotLook {
  size_t most_rows = 10;   // 0 for all
  bool by_offset = false;  // the order of the instructions that are shown
};

// For each kernel, its samples by instruction and by source line.
std::string render_hotspots(std::span<const metrics::KernelHotspots> kernels, size_t most_kernels,
                            const HotspotLook& look);

}  // namespace waveprof::report
