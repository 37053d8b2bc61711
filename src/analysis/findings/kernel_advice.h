// Findings that both a trace and a kernel's counters can raise. The caller sets the cost.
#pragma once

#include <cstdint>
#include <string_view>

#include "analysis/findings/finding.h"

namespace waveprof::analysis {

Finding small_grid_finding(std::string_view kernel, uint64_t workgroups, uint64_t compute_units,
                           std::string_view kernel_time);
Finding spill_finding(std::string_view kernel, uint64_t private_bytes,
                      std::string_view kernel_time);

// Less scratch memory than this for each work-item is the frame of a call, such as printf's.
inline constexpr uint64_t kFewestSpilledBytes = 32;

}  // namespace waveprof::analysis
