// The input and the output of AMD's script that gives each dispatch one row.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "formats/workload/dispatches.h"
#include "model/trace.h"

namespace waveprof::formats {

struct CounterFiles {
  std::vector<std::string> paths;
  size_t left_out = 0;
};

// The counter files in the folder's pmc_N or pass_N folders, or else anywhere in it.
CounterFiles find_counter_files(const std::string& folder);

// The rows of `table` came from `kernels`, and `described` has their catalog. Dispatches of
// different ranks that look alike keep a row each, and a last column gives their pids. Returns
// whether there were such.
bool write_pivot(const Dispatches& table, std::span<const model::Kernel> kernels,
                 model::Trace& described, const std::string& path, bool keep_agent_prefix);

}  // namespace waveprof::formats
