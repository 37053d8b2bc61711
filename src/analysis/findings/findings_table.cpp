#include "analysis/findings/findings_table.h"

namespace waveprof::analysis {

model::ResultTable findings_table(std::span<const Finding> findings) {
  using enum model::Unit;
  return model::make_table<Finding>("findings", "", findings,
                                    {{"rule", "", kWord, &Finding::rule},
                                     {"subject", "", kKernelName, &Finding::subject},
                                     {"title", "", kName, &Finding::title},
                                     {"evidence", "", kName, &Finding::evidence},
                                     {"advice", "", kName, &Finding::advice},
                                     {"cost_ns", "", kNanoseconds, &Finding::cost_ns}});
}

}  // namespace waveprof::analysis
