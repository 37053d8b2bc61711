#include "analysis/findings/findings_table.h"

namespace waveprof::analysis {

model::ResultTable findings_table(std::span<const Finding> findings) {
  using enum model::Unit;
  const auto edge = [](model::Time Interval::* member) {
    return [member](const Finding& row) {
      return row.instance.length() > 0 ? std::optional(row.instance.*member) : std::nullopt;
    };
  };
  const auto gain = [](double Gain::* member) {
    return [member](const Finding& row) {
      const std::optional<Gain>& known = row.prediction.gain;
      return known ? std::optional(*known.*member) : std::nullopt;
    };
  };
  const auto whole = [](const Finding& row) {
    const std::optional<Gain>& known = row.prediction.gain;
    return known ? std::optional(known->name_of_whole()) : std::nullopt;
  };
  const auto sentence = [](const Finding& row) { return row.prediction.sentence(); };
  return model::make_table<Finding>("findings", "", findings,
                                    {{"rule", "", kWord, &Finding::rule},
                                     {"subject", "", kKernelName, &Finding::subject},
                                     {"title", "", kName, &Finding::title},
                                     {"evidence", "", kName, &Finding::evidence},
                                     {"advice", "", kName, &Finding::advice},
                                     {"cost_ns", "", kNanoseconds, &Finding::cost_ns},
                                     {"step_cost_ns", "", kNanoseconds, &Finding::step_cost_ns},
                                     {"gain", "", kShare, gain(&Gain::likely)},
                                     {"gain_low", "", kShare, gain(&Gain::low)},
                                     {"gain_high", "", kShare, gain(&Gain::high)},
                                     {"gain_of", "", kWord, whole},
                                     {"prediction", "", kName, sentence},
                                     {"start_ns", "", kNanoseconds, edge(&Interval::start)},
                                     {"end_ns", "", kNanoseconds, edge(&Interval::end)}});
}

}  // namespace waveprof::analysis
