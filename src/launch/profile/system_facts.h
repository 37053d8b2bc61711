#pragma once

#include <string>
#include <utility>
#include <vector>

#include "launch/gpu/vendor.h"

namespace waveprof::launch {

// The columns of sysinfo.csv that describe this machine and `gpu`.
using SystemFacts = std::vector<std::pair<std::string, std::string>>;
SystemFacts system_facts(const Gpu& gpu);

void write_sysinfo(const std::string& workload, const std::vector<std::string>& command,
                   const Gpu& gpu);

}  // namespace waveprof::launch
