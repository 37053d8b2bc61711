#pragma once

#include <string_view>

namespace waveprof::model {

// An attribute of the process that a launcher started: the most that it, or one of the children
// that it waited for, had resident.
inline constexpr std::string_view kPeakResidentBytes = "peak_resident_bytes";

}  // namespace waveprof::model
