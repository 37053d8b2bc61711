#include "agent/torch/operators.h"
#include "cli/record/flag_group.h"

namespace waveprof::cli {
namespace {

class TorchFlags final : public FlagGroup {
 public:
  void declare(Options& options, launch::Plan& /*plan*/, const std::string& /*amd_name*/) override {
    options.group("Frameworks");
    options.flag("--torch-trace", enabled_,
                 "Record PyTorch's operators, backward pass included, and tie GPU work to them");
  }

  void prepare(launch::Plan& plan) override {
    if (enabled_) plan.environment[agent::kTorchTraceSetting] = "1";
  }

 private:
  bool enabled_ = false;
};

const FlagGroupRegistration<TorchFlags> kRegistration(620);

}  // namespace
}  // namespace waveprof::cli
