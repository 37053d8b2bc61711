#pragma once

#include <string>
#include <vector>

#include "base/pattern.h"
#include "formats/amd/statistics.h"

namespace waveprof::report {

struct RocprofSummaryChoice {
  bool overall = false;
  bool per_domain = false;
  std::vector<Pattern> groups;  // each makes a table of the domains whose whole name it matches
  std::string unit = "nsec";

  bool wants_any() const { return overall || per_domain || !groups.empty(); }
};

// The tables of `rocprofv3 --summary`, in its layout.
std::string rocprof_summary(const formats::Statistics& statistics,
                            const RocprofSummaryChoice& choice);

}  // namespace waveprof::report
