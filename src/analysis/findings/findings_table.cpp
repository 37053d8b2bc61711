#include "analysis/findings/findings_table.h"

namespace waveprof::analysis {

model::ResultTable findings_table(std::span<const Finding> findings) {
  using enum model::Unit;
  const auto edge = [](model::Time Interval::* member) {
    return [member](const Finding& row) {
      return row.instance.length() > 0 ? std::optional(row.instance.*member) : std::nullopt;
    };
  };
  return model::make_table<Finding>("findings", "", findings,
                                    {{"rule", "", kWord, &Finding::rule},
                                     {"subject", "", kKernelName, &Finding::subject},
                                     {"title", "", kName, &Finding::title},
                                     {"evidence", "", kName, &Finding::evidence},
                                     {"advice", "", kName, &Finding::advice},
                                     {"cost_ns", "", kNanoseconds, &Finding::cost_ns},
                                     {"step_cost_ns", "", kNanoseconds, &Finding::step_cost_ns},
                                     {"start_ns", "", kNanoseconds, edge(&Interval::start)},
                                     {"end_ns", "", kNanoseconds, edge(&Interval::end)}});
}

}  // namespace waveprof::analysis
