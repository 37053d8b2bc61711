// The parts of find_host_problems().
#pragma once

#include "analysis/findings/activity.h"
#include "analysis/findings/finding.h"
#include "analysis/summary/summary.h"

namespace waveprof::analysis {

void find_waiting_problems(const Activity& activity, const Summary& summary,
                           std::vector<Finding>& findings);
void find_openmp_problems(const Activity& activity, const Summary& summary,
                          std::vector<Finding>& findings);

// How many times longer its work took for having to wait for a CPU.
double slowdown_of(const ThreadActivity& thread);

// What the host saves is a gain only where it has no GPU to wait for.
void add_host_finding(Finding finding, Estimate saved_ns, const Summary& summary,
                      std::vector<Finding>& findings);

}  // namespace waveprof::analysis
