// rocprofv3's input files (-i): a text file of "pmc:" lines, or YAML or JSON with a list of jobs.
// Their settings are command-line flags under other names, so they are turned into those.
#pragma once

#include <functional>
#include <string>
#include <vector>

namespace waveprof::compat {

using TakesList = std::function<bool(const std::string& flag)>;

// The command lines to run, one after the other, without the program. `flags` are those that were
// typed; a job that gives one of them another value is a UsageError.
std::vector<std::vector<std::string>> expand_job_file(const std::string& path,
                                                      const std::vector<std::string>& flags,
                                                      const TakesList& takes_list);

}  // namespace waveprof::compat
