#pragma once

#include <span>
#include <string>
#include <vector>

#include "analysis/metrics/kernel_verdict.h"

namespace waveprof::report {

// The default view: for each kernel its bound, bars, place on the roofline and occupancy.
std::string render_overview(const metrics::Overview& overview);

// What sets these launches apart from the kernel's others: ", with 512 workgroups of 256", or "".
std::string describe_launches(const metrics::KernelVerdict& kernel);

// One sentence, such as "Memory-bound: HBM at 85.2% of peak."
std::string describe_bound(const metrics::KernelVerdict& kernel, const metrics::Overview& overview);

// The other things that the view says of a kernel, which the page says too.
std::string describe_share(const metrics::Figure& bar);  // "≤85.2%"
std::string describe_rate(const metrics::Figure& bar);   // "2.71 TB/s", or ""
std::string describe_roofline(const metrics::RooflinePoint& point,
                              const metrics::Overview& overview);
std::string describe_occupancy(const metrics::Occupancy& occupancy);
std::vector<std::string> side_remarks(const metrics::KernelVerdict& kernel);
// Why bars are empty, and what their marks mean.
std::vector<std::string> describe_gaps(std::span<const metrics::KernelVerdict> kernels);

}  // namespace waveprof::report
