#pragma once

#include <string>
#include <vector>

namespace waveprof::formats {

// The counter files among `paths` and in their pmc_N or pass_N folders, or else anywhere in them.
std::vector<std::string> find_counter_files(const std::vector<std::string>& paths);

// Turns a row for each dispatch and counter into a row for each dispatch, joining passes.
// Dispatches of different ranks that look alike keep a row each, and a last column gives their
// pids.
void pivot_counters(const std::vector<std::string>& files, const std::string& output,
                    bool keep_agent_prefix);

}  // namespace waveprof::formats
