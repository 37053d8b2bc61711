#include "launch/gpu_sampling/burst_schedule.h"

#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <ctime>
#include <utility>

#include "capture/clock.h"

namespace waveprof::launch {
namespace {

// For the launcher and its samplers together. What the launcher leaves is never taken as less than
// the second.
constexpr double kShareOfCore = 0.15;
constexpr double kLeastShareOfCore = 0.04;
constexpr double kMostSavedNs = 0.5e9;
constexpr double kSpendingNs = 2e9;  // in which savings shrink to a third
constexpr double kLatelyNs = 0.5e9;
constexpr uint64_t kBurstSamples = 200;
// An idle GPU is only looked at, which saves for when it works.
constexpr uint64_t kProbeSamples = 25;
constexpr double kRestWhileIdleNs = 100e6;
// Figures gain little from more. Beyond it, the samples of a run grow with the root of its length.
constexpr double kEnoughSamples = 50'000;

double launchers_cpu_ns() {
  clockid_t clock{};
  const bool is_known = clock_getcpuclockid(getppid(), &clock) == 0;
  return is_known ? static_cast<double>(capture::read_clock(clock)) : 0;
}

}  // namespace

BurstSchedule::BurstSchedule(model::Time launched) : settled_at_(launched), random_(launched) {}

// Over the whole run, a quiet start would hide what the launcher takes once the program works.
void BurstSchedule::follow_launcher(double elapsed_ns) {
  const double spent_ns = launchers_cpu_ns();
  const double share = (spent_ns - std::exchange(launchers_ns_, spent_ns)) / elapsed_ns;
  launchers_share_ = std::lerp(share, launchers_share_, std::exp(-elapsed_ns / kLatelyNs));
}

uint64_t BurstSchedule::next_samples() const {
  return was_idle_ ? kProbeSamples : kBurstSamples;
}

model::Time BurstSchedule::after_burst(uint64_t active_samples, uint32_t samplers) {
  const model::Time now = capture::nanoseconds();
  const auto spent_ns = static_cast<double>(capture::read_clock(CLOCK_PROCESS_CPUTIME_ID));
  double cost_ns = spent_ns - std::exchange(spent_ns_, spent_ns);
  active_samples_ += active_samples;
  was_idle_ = active_samples == 0;
  const double part =
      std::min(1.0, kEnoughSamples / (active_samples_ + 1)) / std::max(samplers, 1U);
  const auto elapsed_ns = static_cast<double>(now - std::exchange(settled_at_, now));
  follow_launcher(elapsed_ns);
  const double share = std::max(kShareOfCore - launchers_share_, kLeastShareOfCore) * part;
  saved_ns_ += share * elapsed_ns - cost_ns;
  saved_ns_ = std::min(saved_ns_, kMostSavedNs * part);
  // Setting up takes the savings, but a program that had no time to earn it is sampled anyway.
  if (!std::exchange(has_begun_, true)) {
    saved_ns_ = std::max(saved_ns_, 0.0);
    cost_ns = 0;
  }
  const double allowed = std::max(share + saved_ns_ / kSpendingNs, share / 2);
  const double rest_ns = std::max(cost_ns / allowed - cost_ns, was_idle_ ? kRestWhileIdleNs : 0);
  // At a steady beat, the bursts could meet the same part of each step.
  return now + static_cast<uint64_t>(rest_ns * std::uniform_real_distribution(0.5, 1.5)(random_));
}

}  // namespace waveprof::launch
