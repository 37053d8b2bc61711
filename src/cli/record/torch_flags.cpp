#include "command/flag_group.h"

namespace waveprof::cli {
namespace {

class TorchFlags final : public FlagGroup {
 public:
  void declare(Options& options, launch::Plan& plan, const std::string& /*amd_name*/) override {
    options.group("Frameworks");
    options.flag("--torch-trace", plan.tracing.every_operator,
                 "Record PyTorch's operators, backward pass included, and tie GPU work to them");
  }
};

const FlagGroupRegistration<TorchFlags> kRegistration(620);

}  // namespace
}  // namespace waveprof::cli
