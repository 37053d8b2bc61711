#pragma once

#include <cstdint>
#include <map>
#include <string>

namespace waveprof::formats {

// By a point's label, added up over all processes of a capture.
using CoverageCounts = std::map<std::string, uint64_t>;

CoverageCounts read_coverage_counts(const std::string& capture_folder);

}  // namespace waveprof::formats
