#include "base/error.h"
#include "command/flag_group.h"

namespace waveprof::cli {
namespace {

constexpr double kUsualSeconds = 2;
constexpr double kLeastSeconds = 0.1;
constexpr double kMostSeconds = 1e6;

class StallFlags final : public FlagGroup {
 public:
  void declare(Options& options, launch::Plan& plan, const std::string& amd_name) override {
    if (!amd_name.empty()) return;
    plan.stall_seconds = kUsualSeconds;
    options.group("Hangs");
    options
        .value("--stall-after", plan.stall_seconds,
               "How long a thread must stand still to count as stalled (default 2); 0 not to note "
               "where threads stand")
        .label("SECONDS");
  }

  void prepare(launch::Plan& plan) override {
    const double seconds = plan.stall_seconds;
    if (seconds == 0 || (seconds >= kLeastSeconds && seconds <= kMostSeconds)) return;
    fail_usage("--stall-after must be 0, or from {} to {} s", kLeastSeconds, kMostSeconds);
  }
};

const FlagGroupRegistration<StallFlags> kRegistration(21);

}  // namespace
}  // namespace waveprof::cli
