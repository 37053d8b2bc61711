#pragma once

#include <string>
#include <vector>

#include "formats/amd/agents.h"

namespace waveprof::formats {

struct CsvOptions {
  AgentIndex agent_index = AgentIndex::kRelative;
  // The files of `rocpd convert`: a guid on each row, rows in time order, and one file for all API
  // calls and ranges. Only these can hold several processes.
  bool rocpd_layout = false;
};

// Both write <prefix>_<name>.csv for each kind of row that there is, and return the paths.
std::vector<std::string> write_trace_csv(std::span<const ProcessTrace> traces,
                                         const std::string& prefix, const CsvOptions& options = {});
std::vector<std::string> write_statistics_csv(const ProcessTrace& trace, const std::string& prefix);

}  // namespace waveprof::formats
