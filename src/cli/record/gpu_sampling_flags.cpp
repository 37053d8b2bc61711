#include <cmath>

#include "base/error.h"
#include "command/flag_group.h"

namespace waveprof::cli {
namespace {

constexpr double kSlowestHz = 10;
constexpr double kFastestHz = 100'000;

class GpuSamplingFlags final : public FlagGroup {
 public:
  void declare(Options& options, launch::Plan& /*plan*/, const std::string& amd_name) override {
    is_default_ = amd_name.empty();
    if (!is_default_) return;
    options.group("GPU counters over time");
    options.flag("--no-gpu-counters", is_refused_,
                 "Do not sample the GPU's counters, as is done in bursts where that is permitted");
    options.flag("--gpu-counters", is_wanted_,
                 "Let the program wait until the sampler is ready, and warn if it cannot be");
    options
        .value("--gpu-counters-hz", hertz_,
               "Sample them without a rest, so many times a second, whatever CPU time that takes")
        .label("HZ");
  }

  void prepare(launch::Plan& plan) override {
    if (hertz_ && !(*hertz_ >= kSlowestHz && *hertz_ <= kFastestHz)) {
      fail_usage("--gpu-counters-hz: expected {} to {}, found {}", kSlowestHz, kFastestHz, *hertz_);
    }
    const launch::KernelRequest& others = plan.in_kernels;
    const bool are_taken =
        !others.counter_sets.empty() || others.pc_sampling || others.thread_trace;
    const bool was_asked_for = is_wanted_ || hertz_;
    if (was_asked_for && is_refused_) fail_usage("--no-gpu-counters contradicts the other flags");
    if (was_asked_for && are_taken) {
      fail_usage("--gpu-counters cannot share the GPU with --pmc, PC sampling or a thread trace");
    }
    if (was_asked_for && plan.monitoring) {
      fail_usage("--monitor would keep the GPU's counters from other tools for days");
    }
    if (was_asked_for && !plan.tracing.kernels)
      fail_usage("--gpu-counters needs the kernels' trace");
    plan.gpu_sampling = {
        .is_on =
            is_default_ && !is_refused_ && !are_taken && plan.tracing.kernels && !plan.monitoring,
        .was_asked_for = was_asked_for,
        .interval_ns = hertz_ ? static_cast<uint64_t>(std::llround(1e9 / *hertz_)) : 0};
  }

 private:
  bool is_default_ = false;
  bool is_wanted_ = false;
  bool is_refused_ = false;
  std::optional<double> hertz_;
};

// After the groups that ask for counters in other ways.
const FlagGroupRegistration<GpuSamplingFlags> kRegistration(640);

}  // namespace
}  // namespace waveprof::cli
