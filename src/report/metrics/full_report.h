// The report in numbered blocks, as rocprof-compute lays it out.
#pragma once

#include <span>
#include <string>

#include "analysis/metrics/results.h"
#include "report/metrics/hotspots_view.h"
#include "report/metrics/tables_view.h"

namespace waveprof::report {

struct ReportLook {
  TableLook tables;
  size_t most_kernels = 10;
  HotspotLook hotspots;
};

// The first study's blocks, with the other studies compared to it.
std::string render_blocks(std::span<const metrics::Results> results, const ReportLook& look);

// Names the counters that are 0 in every dispatch, if there are any.
std::string describe_zero_counters(const metrics::Study& study);

}  // namespace waveprof::report
