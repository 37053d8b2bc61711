#include "analysis/summary/timings.h"

namespace waveprof::analysis {

std::vector<Timing> Timings::by_name(const model::Catalog& catalog) const {
  std::vector<Timing> timings;
  for (const Sums& sums : sums_) {
    if (sums.calls == 0) continue;
    timings.push_back({.name = std::string(catalog[sums.name]),
                       .calls = sums.calls,
                       .total_ns = sums.total,
                       .min_ns = sums.min,
                       .max_ns = sums.max,
                       .domain = sums.domain,
                       .bytes = sums.bytes,
                       .gpu_ns = sums.gpu,
                       .self_ns = sums.total - std::min(sums.total, sums.in_callees),
                       .repeated_ns = std::min(sums.total, sums.repeated),
                       .squared_ns = sums.squares});
  }
  return timings;
}

}  // namespace waveprof::analysis
