#include "analysis/summary/timings.h"

namespace waveprof::analysis {

std::vector<Timing> Timings::by_name(const model::Catalog& catalog) const {
  std::vector<Timing> timings;
  for (const Sums& sums : sums_) {
    if (sums.durations.calls == 0) continue;
    const uint64_t total = sums.durations.total;
    timings.push_back({.name = std::string(catalog[sums.name]),
                       .durations = sums.durations,
                       .domain = sums.domain,
                       .bytes = sums.bytes,
                       .gpu_ns = sums.gpu,
                       .self_ns = total - std::min(total, sums.in_callees),
                       .repeated_ns = std::min(total, sums.repeated)});
  }
  return timings;
}

}  // namespace waveprof::analysis
