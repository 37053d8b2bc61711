#include "analysis/replay/predictor.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "analysis/operators/wording.h"
#include "analysis/replay/own_cost.h"
#include "base/parallel.h"

namespace waveprof::analysis {
namespace {

using model::index_of;

// How many times the marked cost of the profiler is taken out, by how well it is known. One that is
// not known is left in, and only widens the range.
constexpr std::array<double, 3> kOwnCosts[] = {{0, 0, 1.3}, {1, 0, 1.6}, {1, 0.5, 1.5}};
// A replay of the unchanged steps that is further from their time lacks something.
constexpr double kMostReplayError = 0.2;
// Clocks and neighbours move the time of any run, and the host's part more than the GPU's. A host
// that was waiting for the GPU has shown least how fast it can be.
constexpr double kRunNoise = 0.02;
constexpr double kHostNoise = 0.07;
constexpr double kNewHostNoise = 0.15;
constexpr double kNoticeableShare = 0.97;
constexpr double kSideEffects = 0.02;

constexpr std::string_view kKindNames[kPathKinds] = {
    "kernels", "communication", "copies", "gaps", "launching", "calls", "host work"};

std::string name_of(const PathStretch& stretch, const Labels& labels) {
  switch (stretch.kind) {
    case PathKind::kGaps:
      return "the GPU's gaps before launched work";
    case PathKind::kLaunching:
      return std::string(kHostsLaunches);
    case PathKind::kCalls:
      return std::string(labels.catalog()[stretch.call]);
    case PathKind::kHostWork:
      return "other work on the host";
    default:
      return name_of_work(labels[stretch.label], labels.catalog());
  }
}

double share_on_host(const Replayed& replayed) {
  double ns = 0;
  for (const PathStretch& stretch : replayed.path) {
    if (stretch.kind >= PathKind::kLaunching) ns += stretch.ns;
  }
  return ns / std::max(replayed.ns, 1.0);
}

std::string describe_limit(std::span<const PathStretch> path) {
  constexpr std::string_view kLimits[kPathKinds] = {
      "the GPU's kernels",        "communication",       "copies",
      "the gaps between kernels", "the host's launches", "the host's calls of the GPU's runtime",
      "work on the host"};
  double of_kind[kPathKinds] = {};
  for (const PathStretch& stretch : path) of_kind[index_of(stretch.kind)] += stretch.ns;
  return std::string(kLimits[std::ranges::max_element(of_kind) - of_kind]);
}

}  // namespace

Predictor::Predictor(const WorkLog& log, std::span<const WorkLane* const> lanes, uint64_t run_ns)
    : labels_(log.labels), run_ns_(run_ns) {
  const std::unique_ptr<ReplayWindow> window = choose_window(log, lanes);
  lane_ = window->lane;
  why_none_ = window->why_empty;
  if (!why_none_.empty()) return;
  step_ns_ = window->step_ns;
  graph_ = make_step_graph(log, *window);
  mark_own_cost(log, *window, graph_);
  choose_how_to_replay();
  if (std::abs(as_recorded_ns_ / graph_.recorded_ns - 1) > kMostReplayError) {
    why_none_ = "the step waits for something that the input does not show";
  }
  own_costs_ = kOwnCosts[index_of(graph_.own_cost)];
  unchanged_ = replay(graph_, labels_, {.own_cost = own_costs_[0]}, true);
}

// A marked step may be followed by a wait that is outside the marker, or outside the trace.
void Predictor::choose_how_to_replay() {
  constexpr double kCloseEnough = 0.03;
  const auto replay_if = [this](bool repeats) {
    graph_.repeats = repeats;
    as_recorded_ns_ = replay(graph_, labels_, {.own_cost = 0}).ns;
    return std::abs(as_recorded_ns_ / graph_.recorded_ns - 1);
  };
  const double error = replay_if(graph_.steps > 0);
  if (graph_.steps == 1 && error > kCloseEnough && replay_if(false) > error) replay_if(true);
}

// The fix turns out poorly or well, and the profiler cost more or less than it is thought to.
std::vector<double> Predictor::extreme_gains(const Change& change) const {
  std::vector<Scenario> scenarios;
  for (const double own_cost : std::span(own_costs_).subspan(1)) {
    scenarios.push_back({&change, &Estimate::poor, own_cost});
    scenarios.push_back({&change, &Estimate::good, own_cost});
  }
  const size_t changed = scenarios.size();
  for (const double own_cost : std::span(own_costs_).subspan(1)) {
    if (!unchanged_ns_.contains(own_cost)) scenarios.push_back({.own_cost = own_cost});
  }
  std::vector<double> ns(scenarios.size());
  parallel_for(ns.size(), [&](size_t i) { ns[i] = replay(graph_, labels_, scenarios[i]).ns; });
  for (size_t i = changed; i < ns.size(); ++i) unchanged_ns_[scenarios[i].own_cost] = ns[i];
  std::vector<double> gains(changed);
  for (size_t i = 0; i < changed; ++i) {
    gains[i] = gain_of(unchanged_ns_.at(scenarios[i].own_cost), ns[i]);
  }
  return gains;
}

double Predictor::gain_of(double before_ns, double after_ns) const {
  return (before_ns - after_ns) / (before_ns + outside_ns());
}

// The run goes on before the GPU's first work and after its last.
double Predictor::outside_ns() const {
  return graph_.steps > 0 ? 0 : std::max(static_cast<double>(run_ns_) - as_recorded_ns_, 0.0);
}

Prediction Predictor::predict(const Change& change) const {
  if (!why_none_.empty()) return {.why_none = why_none_};
  const Replayed likely =
      replay(graph_, labels_, {&change, &Estimate::likely, own_costs_[0]}, true);
  Gain gain{.likely = gain_of(unchanged_.ns, likely.ns), .next_limit = describe_limit(likely.path)};
  gain.low = gain.high = gain.likely;
  gain.assumes_own_cost =
      graph_.own_cost == OwnCost::kUsual && unchanged_.ns < kNoticeableShare * as_recorded_ns_;
  for (const double extreme : extreme_gains(change)) {
    gain.low = std::min(gain.low, extreme);
    gain.high = std::max(gain.high, extreme);
  }
  if (has_busy_workers_ && !change.speeds_up_workers && gain.likely > 0) {
    gain.likely = gain.low = 0;
    gain.next_limit = "the DataLoader's workers";
  }
  if (graph_.steps == 0) {
    gain.before_ns = unchanged_.ns + outside_ns();
    return {gain};
  }
  gain.of = Gain::Of::kStep;
  gain.before_ns = step_ns_ * unchanged_.ns / as_recorded_ns_;
  gain.count = lane_->steps->steady_count;
  const double before = share_on_host(unchanged_);
  const double after = share_on_host(likely);
  const double noise = kRunNoise + kHostNoise * std::max(before, after) +
                       kNewHostNoise * std::max(after - before, 0.0);
  // A large change also alters work that the replay leaves as it is.
  const double side_effects = kSideEffects * std::abs(gain.likely);
  gain.low -= noise * (1 - gain.low) + side_effects;
  gain.high = std::min(gain.high + noise * (1 - gain.high) + side_effects, 1.0);
  return {gain};
}

CriticalPath Predictor::critical_path() const {
  if (lane_ == nullptr || !lane_->steps) return {};
  CriticalPath path{.pace = lane_->pace()};
  if (!why_none_.empty()) return path;
  // Only a cost that was measured is good enough for a summary.
  const bool is_measured = graph_.own_cost == OwnCost::kMeasured;
  if (is_measured) path.unprofiled_share = unchanged_.ns / as_recorded_ns_;
  const bool is_usual = graph_.own_cost == OwnCost::kUsual;
  const Replayed as_recorded =
      is_usual ? replay(graph_, labels_, {.own_cost = 0}, true) : Replayed{};
  const Replayed& replayed = is_usual ? as_recorded : unchanged_;
  std::map<std::tuple<PathKind, LabelId, model::StringId>, double> by_cause;
  for (const PathStretch& stretch : replayed.path) {
    const bool is_work = stretch.kind <= PathKind::kCopies;
    const bool is_call = stretch.kind == PathKind::kCalls;
    by_cause[{stretch.kind, is_work ? stretch.label : LabelId{},
              is_call ? stretch.call : model::StringId{}}] += stretch.ns;
  }
  std::map<std::pair<PathKind, std::string>, double> by_name;
  for (const auto& [cause, ns] : by_cause) {
    const auto& [kind, label, call] = cause;
    by_name[{kind, name_of({kind, label, call}, labels_)}] += ns;
  }
  const double to_step = step_ns_ / as_recorded_ns_;
  for (const auto& [key, ns] : by_name) {
    const int64_t step_ns = std::llround(ns * to_step);
    if (step_ns <= 0) continue;
    path.rows.push_back(
        {key.second, std::string(kKindNames[index_of(key.first)]), static_cast<uint64_t>(step_ns)});
  }
  std::ranges::stable_sort(path.rows, std::greater(), &PathRow::step_ns);
  return path;
}

}  // namespace waveprof::analysis
