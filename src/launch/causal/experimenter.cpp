#include "launch/causal/experimenter.h"

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "base/error.h"
#include "capture/clock.h"
#include "launch/causal/board_file.h"
#include "launch/causal/locations.h"

namespace waveprof::launch {
namespace {

using Board = capture::CausalBoard;

constexpr uint64_t kMillisecond = 1'000'000;
constexpr uint64_t kPollInterval = 8 * kMillisecond;
// Delays run for a while before they are measured, so that the program is in its new rhythm.
constexpr uint64_t kSettlingTime = 20 * kMillisecond;
constexpr uint64_t kShortestExperiment = 200 * kMillisecond;
constexpr uint64_t kSelectionLifetime = 5000 * kMillisecond;
// Experiments are made long enough for this much progress, which is counted in whole visits.
constexpr uint64_t kWantedVisits = 20;

class Experimenter final : public Watcher {
 public:
  Experimenter(const CausalOptions& options, const Plan& plan)
      : options_(options), locations_(options) {
    result->sampling_period_ns = 1e9 / plan.sampling.cpu_hz;
    const uint64_t seed = options.seed != 0 ? options.seed : capture::nanoseconds();
    for (size_t word = 0; word < std::size(random_state_); ++word) {
      random_state_[word] = seed * 0x9e3779b97f4a7c15 >> 16 * (word + 1);
    }
  }

  const std::string& board_path() const { return board_.path(); }

  // A whole run has one experiment, so the first code to run must not always be the one.
  void select_from(const model::CausalRun& earlier) {
    double total = 0;
    const model::CausalLocation* chosen = nullptr;
    for (const model::CausalLocation& location : earlier.locations) {
      total += location.samples;
      if (erand48(random_state_) * total < location.samples) chosen = &location;
    }
    if (chosen != nullptr) select(Board::kFirstLocation + locations_.add(*chosen));
  }

  void start(Observation& observation, uint32_t /*pid*/) override {
    observation.catalog().add_note("times include the delays of causal experiments");
    result->started_unix_ns = capture::read_clock(CLOCK_REALTIME);
    launch_ = board_.read();
    board_->selected_until = launch_.time + kSelectionLifetime;
  }

  uint64_t poll(Observation& /*observation*/) override {
    resolve_new_sites();
    const model::Time now = capture::nanoseconds();
    board_->selected_until = now + kSelectionLifetime;
    if (!options_.end_to_end && is_selected() && now >= next_step_) step();
    if (!is_selected() && may_select(now)) {
      if (const uint32_t location = board_->latest_location.exchange(0)) select(location);
    }
    // Until an end-to-end experiment has its selection, the program runs without its speed-up.
    return options_.end_to_end && !is_selected() ? kMillisecond : kPollInterval;
  }

  void finish(Observation& /*observation*/) override {
    const CausalBoardFile::Reading end = board_.read();
    if (options_.end_to_end && is_selected()) {
      keep(launch_, end, {{.name = "end-to-end", .visits = 1}});
    }
    board_->selection = Board::Selection{};
    for (uint32_t index = 0; index < resolved_; ++index) {
      const Board::Site& site = added_site(index);
      if (site.location < Board::kFirstLocation) continue;
      locations_.all().at(site.location - Board::kFirstLocation).samples += site.samples;
    }
    result->locations = locations_.all();
    result->runtime_ns = end.time - launch_.time;
    if (board_->overflows != 0) {
      warn(
          "some progress points or samples were ignored: the limits are {} points and {} addresses",
          Board::kMaxPoints, Board::kMaxSites);
    }
  }

  const std::shared_ptr<model::CausalRun> result = std::make_shared<model::CausalRun>();

 private:
  bool is_selected() const { return board_->selection.load().location != 0; }

  Board::Site& added_site(uint32_t index) const {
    return board_->sites[(board_->added_sites[index] - 1) % Board::kMaxSites];
  }

  void resolve_new_sites() {
    locations_.forget_mappings();
    for (; resolved_ < Board::kMaxSites && board_->added_sites[resolved_] != 0; ++resolved_) {
      Board::Site& site = added_site(resolved_);
      const uint64_t address = site.key % (uint64_t{1} << Board::kAddressBits);
      const auto found = locations_.find(board_->pids[site.key >> Board::kAddressBits], address);
      site.location = found ? Board::kFirstLocation + *found : Board::kOutOfScope;
    }
  }

  bool may_select(model::Time now) const {
    const double seconds = (now - launch_.time) / 1e9 - options_.delay_seconds;
    return seconds >= 0 && (options_.duration_seconds == 0 || seconds < options_.duration_seconds);
  }

  // Each location goes through all the speed-ups, in random order, before one is repeated.
  uint32_t draw_speedup(uint32_t location) {
    std::vector<uint32_t>& left = speedups_left_[location];
    if (left.empty()) left = options_.speedups;
    std::swap(left[nrand48(random_state_) % left.size()], left.back());
    const uint32_t percent = left.back();
    left.pop_back();
    return percent;
  }

  void select(uint32_t location) {
    board_->forgiven_ns = board_->delay_ns.load();
    board_->selection = Board::Selection{location, draw_speedup(location)};
    next_step_ = capture::nanoseconds() + kSettlingTime;
  }

  // Begins to measure the selection, or ends its experiment.
  void step() {
    CausalBoardFile::Reading now = board_.read();
    if (!measured_from_) {
      next_step_ = now.time + length_;
      measured_from_ = std::move(now);
      return;
    }
    std::vector<model::CausalProgress> progress = board_.progress(*measured_from_, now);
    uint64_t visits = 0;
    for (const model::CausalProgress& point : progress) {
      visits = std::max({visits, point.visits, point.departures});
    }
    // Before the first progress there is nothing to measure. After it, leaving out experiments
    // that saw none would make the others look too fast.
    if (!progress.empty()) {
      keep(*measured_from_, now, std::move(progress));
      if (visits < kWantedVisits) length_ += length_ / 2;
      if (visits > 3 * kWantedVisits) length_ = std::max(kShortestExperiment, length_ / 2);
    }
    measured_from_.reset();
    board_->selection = Board::Selection{};
  }

  void keep(const CausalBoardFile::Reading& start, const CausalBoardFile::Reading& end,
            std::vector<model::CausalProgress> progress) {
    const Board::Selection selection = board_->selection;
    result->experiments.push_back(
        {.location = selection.location - Board::kFirstLocation,
         .speedup_percent = selection.percent,
         .start = start.time,
         .end = end.time,
         .delay_ns = end.delay_ns - start.delay_ns,
         .selected_samples = (end.selected_ns - start.selected_ns) / result->sampling_period_ns,
         .progress = std::move(progress)});
  }

  CausalOptions options_;
  CausalLocations locations_;
  CausalBoardFile board_;
  unsigned short random_state_[3];
  std::map<uint32_t, std::vector<uint32_t>> speedups_left_;
  uint32_t resolved_ = 0;
  CausalBoardFile::Reading launch_;
  std::optional<CausalBoardFile::Reading> measured_from_;
  model::Time next_step_ = 0;
  uint64_t length_ = kShortestExperiment;
};

}  // namespace

std::shared_ptr<const model::CausalRun> add_experiments(Plan& plan, const CausalOptions& options,
                                                        std::span<const model::CausalRun> earlier) {
  if (plan.sampling.cpu_hz <= 0) fail_usage("causal experiments need CPU sampling");
  const auto experimenter = std::make_shared<Experimenter>(options, plan);
  if (options.end_to_end && options.delay_seconds == 0 && !earlier.empty()) {
    experimenter->select_from(earlier.back());
  }
  plan.sampling.off_cpu = false;
  plan.sampling.python = StackSampling::Python::kOff;
  plan.causal_board = experimenter->board_path();
  plan.watchers.push_back(experimenter);
  return experimenter->result;
}

}  // namespace waveprof::launch
