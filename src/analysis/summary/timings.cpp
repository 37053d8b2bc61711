#include "analysis/summary/timings.h"

#include <cmath>
#include <tuple>

namespace waveprof::analysis {
namespace {

double deviation(const Timings::Sums& sums) {
  if (sums.calls < 2) return 0;
  const auto total = static_cast<long double>(sums.total);
  const long double spread = static_cast<long double>(sums.squares) - total * total / sums.calls;
  return std::sqrt(std::max(spread, 0.0L) / (sums.calls - 1));
}

}  // namespace

std::vector<Timing> Timings::largest_first(const model::Catalog& catalog) const {
  std::vector<Timing> timings;
  for (const Sums& sums : sums_) {
    if (sums.calls == 0) continue;
    timings.push_back({.name = std::string(catalog[sums.name]),
                       .calls = sums.calls,
                       .total_ns = sums.total,
                       .min_ns = sums.min,
                       .max_ns = sums.max,
                       .deviation_ns = deviation(sums),
                       .domain = sums.domain,
                       .bytes = sums.bytes,
                       .gpu_ns = sums.gpu,
                       .self_ns = sums.total - std::min(sums.total, sums.in_callees)});
  }
  std::sort(timings.begin(), timings.end(), [](const Timing& a, const Timing& b) {
    return std::tie(b.total_ns, a.name) < std::tie(a.total_ns, b.name);
  });
  return timings;
}

}  // namespace waveprof::analysis
