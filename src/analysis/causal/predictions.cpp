#include "analysis/causal/predictions.h"

#include <algorithm>
#include <cmath>
#include <map>

namespace waveprof::analysis {
namespace {

// The time per unit of progress over some experiments. For latency, Little's law gives it from
// the time that units spent in flight.
class TimePerUnit {
 public:
  void add(double nanoseconds, double units) { experiments_.push_back({nanoseconds, units}); }
  void add(const TimePerUnit& other) {
    experiments_.insert(experiments_.end(), other.experiments_.begin(), other.experiments_.end());
  }

  size_t experiments() const { return experiments_.size(); }
  bool is_known() const { return total().units > 0 && total().nanoseconds > 0; }
  double value() const { return total().nanoseconds / total().units; }

  double relative_variance() const {
    if (experiments() < 2) return 0;
    const double mean = value();
    double squares = 0;
    for (const auto& [nanoseconds, units] : experiments_) {
      squares += std::pow(nanoseconds - mean * units, 2);
    }
    return squares * experiments() / (experiments() - 1) / std::pow(total().nanoseconds, 2);
  }

 private:
  struct Measured {
    double nanoseconds = 0;
    double units = 0;
  };

  Measured total() const {
    Measured sum;
    for (const Measured& one : experiments_) {
      sum = {sum.nanoseconds + one.nanoseconds, sum.units + one.units};
    }
    return sum;
  }

  std::vector<Measured> experiments_;
};

using Goal = std::pair<std::string, bool>;  // a progress point, and whether its latency is meant
using BySpeedup = std::map<uint32_t, TimePerUnit>;
using ByLocation = std::map<std::string, BySpeedup>;

std::map<Goal, ByLocation> group_experiments(std::span<const model::CausalRun> runs) {
  std::map<Goal, ByLocation> goals;
  for (const model::CausalRun& run : runs) {
    for (const model::CausalExperiment& experiment : run.experiments) {
      const std::string& location = run.locations[experiment.location].name;
      const double duration = experiment.duration_ns();
      for (const model::CausalProgress& point : experiment.progress) {
        goals[{point.name, false}][location][experiment.speedup_percent].add(duration,
                                                                             point.visits);
        goals[{point.name, true}][location][experiment.speedup_percent].add(
            point.mean_in_flight * duration, (point.arrivals + point.departures) / 2.0);
      }
    }
  }
  return goals;
}

std::map<std::string, double> sample_shares(std::span<const model::CausalRun> runs) {
  std::map<std::string, double> shares;
  double total = 0;
  for (const model::CausalRun& run : runs) {
    for (const model::CausalLocation& location : run.locations) {
      shares[location.name] += location.samples;
      total += location.samples;
    }
  }
  for (auto& [name, share] : shares) share /= std::max(total, 1.0);
  return shares;
}

void fit(const BySpeedup& measured, const TimePerUnit& baseline, CausalPrediction& prediction) {
  double products = 0;
  double squares = 0;
  for (const auto& [percent, time] : measured) {
    if (percent == 0 || !time.is_known()) continue;
    const double ratio = time.value() / baseline.value();
    const double error = ratio * std::sqrt(time.relative_variance() + baseline.relative_variance());
    prediction.points.push_back({percent, 1 - ratio,
                                 time.experiments() > 1 ? std::optional(error) : std::nullopt,
                                 time.experiments()});
    const double speedup = percent / 100.0;
    products += time.experiments() * speedup * (1 - ratio);
    squares += time.experiments() * speedup * speedup;
  }
  if (squares > 0) prediction.slope = products / squares;
}

}  // namespace

std::vector<CausalPrediction> predict(std::span<const model::CausalRun> runs) {
  // A place that runs in one phase of the program is best compared with that phase, but with few
  // experiments of its own, those of all places give the steadier baseline.
  constexpr size_t kEnoughForOwnBaseline = 5;
  std::map<std::string, double> shares = sample_shares(runs);
  std::vector<CausalPrediction> predictions;
  for (auto& [goal, locations] : group_experiments(runs)) {
    TimePerUnit common;
    for (auto& [location, measured] : locations) common.add(measured[0]);
    if (!common.is_known()) continue;
    for (auto& [location, measured] : locations) {
      const TimePerUnit& own = measured[0];
      const bool has_own = own.experiments() >= kEnoughForOwnBaseline && own.is_known();
      CausalPrediction prediction{location, goal.first, goal.second, shares[location]};
      fit(measured, has_own ? own : common, prediction);
      if (!prediction.points.empty()) predictions.push_back(std::move(prediction));
    }
  }
  std::stable_sort(predictions.begin(), predictions.end(),
                   [](const auto& a, const auto& b) { return a.slope > b.slope; });
  return predictions;
}

}  // namespace waveprof::analysis
