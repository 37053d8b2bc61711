// Recording a job that is to go on: for a while, or for days.
#include "base/error.h"
#include "command/flag_group.h"

namespace waveprof::cli {
namespace {

constexpr uint64_t kMegabyte = 1'000'000;
constexpr uint64_t kUsualRingBytes = 64 * kMegabyte;
constexpr double kUsualKeptMegabytes = 500;
constexpr double kMostMegabytes = 1e9;
constexpr double kLongestSeconds = 1e9;

class LiveFlags final : public FlagGroup {
 public:
  void declare(Options& options, launch::Plan& /*plan*/, const std::string& amd_name) override {
    if (!amd_name.empty()) return;
    options.group("Long jobs");
    options
        .value("--duration", seconds_,
               "Finish the capture after this long, and let the program go on unrecorded")
        .label("SECONDS");
    options.flag("--monitor", monitors_,
                 "Stay on for days: trace a few steps now and then, and keep the stretch around a "
                 "slow step, a stall or a crash");
    options.value("--monitor-steps", steps_, "Trace so many steps each time (default 5)")
        .label("N");
    options
        .value("--monitor-every", every_,
               "Rest for so many steps in between (default: a minute, or 100 times the stretch)")
        .label("N");
    options.value("--monitor-space", megabytes_, "Keep at most so much of stretches (default 500)")
        .label("MB");
  }

  void prepare(launch::Plan& plan) override {
    if (!monitors_ && (steps_ || every_ || megabytes_)) {
      fail_usage("--monitor-steps, --monitor-every and --monitor-space need --monitor");
    }
    if (monitors_) monitor(plan);
    if (!seconds_) return;
    if (!(*seconds_ >= 0.001 && *seconds_ <= kLongestSeconds)) {
      fail_usage("--duration: expected 0.001 to {:g} seconds, found {}", kLongestSeconds,
                 *seconds_);
    }
    plan.duration_ns = static_cast<uint64_t>(*seconds_ * 1e9);
  }

  // Other groups have had their say by now.
  void starting(const launch::Plan& plan) override {
    const launch::KernelRequest& kernels = plan.in_kernels;
    if (monitors_ &&
        (!kernels.counter_sets.empty() || kernels.pc_sampling || kernels.thread_trace)) {
      fail_usage("--monitor cannot be left on with --pmc, PC sampling or a thread trace");
    }
    if (seconds_ && kernels.counter_sets.size() > 1) {
      fail_usage("--duration cannot cut several passes short alike; use --kernel-iteration-range");
    }
    if (monitors_ && seconds_ && !plan.attach) {
      fail_usage("--monitor takes --duration only with --pid");
    }
    const bool is_scheduled =
        plan.selected_regions || plan.count_region_references || !plan.periods.empty();
    if (is_scheduled && (monitors_ || (seconds_ && !plan.attach))) {
      fail_usage("{} decides when to collect, and so do --selected-regions and --collection-period",
                 monitors_ ? "--monitor" : "--duration");
    }
  }

 private:
  void monitor(launch::Plan& plan) const {
    if (steps_ == 0U || every_ == 0U) {
      fail_usage("--monitor-steps and --monitor-every must be at least 1");
    }
    const double megabytes = megabytes_.value_or(kUsualKeptMegabytes);
    if (!(megabytes > 0 && megabytes <= kMostMegabytes)) {
      fail_usage("--monitor-space: expected over 0 and up to {:g} MB, found {}", kMostMegabytes,
                 megabytes);
    }
    plan.monitoring = {.steps = steps_.value_or(launch::Monitoring().steps),
                       .every = every_.value_or(0),
                       .most_bytes = static_cast<uint64_t>(megabytes * kMegabyte)};
    if (plan.ring_bytes == 0) plan.ring_bytes = kUsualRingBytes;
  }

  std::optional<double> seconds_;
  bool monitors_ = false;
  std::optional<uint32_t> steps_;
  std::optional<uint32_t> every_;
  std::optional<double> megabytes_;
};

// After the capture's flags, and before those whose defaults differ in a monitored run.
const FlagGroupRegistration<LiveFlags> kRegistration(10);

}  // namespace
}  // namespace waveprof::cli
