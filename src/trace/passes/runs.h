// Tells the passes of a trace apart, and lists their kernels as a workload's files do.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "formats/workload/pass.h"
#include "trace/names.h"

namespace waveprof::trace {

// The processes of one run of the program.
struct Run {
  std::string name;  // for messages
  std::vector<ProcessId> processes;
  bool is_pass = true;  // or else these have no number and no counters, and repeat nothing
};

// Runs differ in the number of their pass or, where that is not stored, in their counters.
// `is_counted` says for each CounterId whether it has values.
std::vector<Run> find_runs(const Catalog& catalog, const std::vector<bool>& is_counted);

// For each run, the places of its kernels among `kernels`: rank after rank, and then in the order
// of their dispatch.
std::vector<std::vector<uint32_t>> kernels_of_runs(const Catalog& catalog,
                                                   std::span<const Kernel> kernels,
                                                   std::span<const Run> runs);

// A row for each of the `chosen` kernels, with its launch and its time, but no counters.
Pass list_dispatches(const Catalog& catalog, std::span<const Kernel> kernels,
                     std::span<const uint32_t> chosen, std::string name);

}  // namespace waveprof::trace
