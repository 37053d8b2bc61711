#include "command/flag_group.h"

namespace waveprof::cli {
namespace {

class NvidiaFlags final : public FlagGroup {
 public:
  void declare(Options& options, launch::Plan& plan, const std::string& /*amd_name*/) override {
    options.group("NVIDIA");
    options.flag("--cuda-driver-trace", plan.tracing.driver_api,
                 "Trace every CUDA call, with the driver's calls inside the runtime's");
    options
        .value("--cache-control", cache_control_,
               "Empty the L2 cache before each measured kernel (all, the default) or leave it")
        .choices({"all", "none"});
  }

  void prepare(launch::Plan& plan) override {
    plan.in_kernels.empties_cache = cache_control_ != "none";
  }

 private:
  std::string cache_control_;
};

const FlagGroupRegistration<NvidiaFlags> kRegistration(610);

}  // namespace
}  // namespace waveprof::cli
