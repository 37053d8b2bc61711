// The results as the SQLite database that rocprof-compute writes and ROCm Optiq reads.
#pragma once

#include <span>
#include <string>

#include "analysis/metrics/results.h"

namespace waveprof::report {

void write_analysis_database(std::span<const metrics::Results> results, const std::string& path);
// A CSV file for each of the database's views.
void write_analysis_csv(std::span<const metrics::Results> results, const std::string& folder);

}  // namespace waveprof::report
