#include "cli/record/flag_group.h"

namespace waveprof::cli {
namespace {

class NvidiaFlags final : public FlagGroup {
 public:
  void declare(Options& options, launch::Plan& plan, const std::string& /*amd_name*/) override {
    options.group("NVIDIA");
    options.flag("--cuda-driver-trace", plan.driver_api,
                 "Trace every CUDA call, with the driver's calls inside the runtime's");
    options
        .value("--cache-control", cache_control_,
               "Empty the L2 cache before each measured kernel (all, the default) or leave it")
        .choices({"all", "none"});
  }

  void prepare(launch::Plan& plan) override {
    if (!cache_control_.empty()) plan.environment["WAVEPROF_CACHE_CONTROL"] = cache_control_;
  }

 private:
  std::string cache_control_;
};

const FlagGroupRegistration<NvidiaFlags> kRegistration(610);

}  // namespace
}  // namespace waveprof::cli
