// The small files beside a workload's counters.
#pragma once

#include <string>

#include "formats/workload/workload.h"

namespace waveprof::formats {

SystemInfo read_system_info(const std::string& path);
ProfileOptions read_profile_options(const std::string& path);
std::map<std::string, double> read_ceilings(const std::string& path);

}  // namespace waveprof::formats
