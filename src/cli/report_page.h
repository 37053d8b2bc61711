// What `report` and `diff` share.
#pragma once

#include <string>
#include <vector>

#include "analysis/diff/runs.h"
#include "analysis/findings/investigation.h"

namespace waveprof::cli {

// Opens and measures each path as one run.
std::vector<analysis::MeasuredRun> measure_runs(std::span<const std::string> paths,
                                                const trace::Selection& selection);

// Adds the source text to the listings, and writes the page. `comparison` may be null.
void write_report_page(const std::string& path, analysis::Investigation& found,
                       const analysis::Comparison* comparison);
// The same, compared with the runs in `base`, if there are any.
void write_report_page(const std::string& path, analysis::Investigation& found,
                       std::span<const std::string> base, const trace::Selection& selection);

}  // namespace waveprof::cli
