// What formulas know about the GPU: sysinfo.csv, repaired and completed from the table of chips.
#pragma once

#include <set>
#include <string>

#include "analysis/metrics/study.h"

namespace waveprof::metrics {

// Sets each "name:value" of the list in the workload's system information; returns the names.
std::set<std::string> apply_corrections(const std::string& list, formats::Workload& workload);

const Architecture& identify_chip(const formats::Workload& workload);

// Sets the study's facts, and notes what was filled in. What the user `corrected` is trusted.
void gather_facts(const formats::Workload& workload, const Architecture& chip,
                  const std::set<std::string>& corrected, Study& study);

}  // namespace waveprof::metrics
