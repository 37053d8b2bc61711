// rocprofv3's input files (-i): a text file of "pmc:" lines, or YAML or JSON with a list of jobs.
// Their settings are command-line flags under other names, so they are turned into those.
#pragma once

#include <string>
#include <vector>

namespace waveprof::compat {

// The command lines to run, one after the other, without the program. `flags` are those that were
// typed; a job that gives one of them another value is a UsageError.
std::vector<std::vector<std::string>> expand_job_file(const std::string& path,
                                                      const std::vector<std::string>& flags);

}  // namespace waveprof::compat
