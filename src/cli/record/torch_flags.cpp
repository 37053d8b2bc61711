#include "command/flag_group.h"

namespace waveprof::cli {
namespace {

class TorchFlags final : public FlagGroup {
 public:
  void declare(Options& options, launch::Plan& plan, const std::string& amd_name) override {
    options.group("Frameworks");
    plan.tracing.operators = amd_name.empty();
    options.flag("--no-operators", no_operators_,
                 "Leave out PyTorch's operators, and the shapes of cuBLAS's GEMMs");
    options.flag("--torch-trace", plan.tracing.every_operator,
                 "Record every operator of PyTorch's, also those that only make a view");
    options.flag("--no-tensor-memory", no_tensor_memory_,
                 "Leave out the blocks of PyTorch's GPU allocator, and see only the driver's");
  }

  void prepare(launch::Plan& plan) override {
    if (no_operators_) plan.tracing.operators = false;
    if (no_tensor_memory_) plan.tracing.tensor_memory = false;
  }

 private:
  bool no_operators_ = false;
  bool no_tensor_memory_ = false;
};

const FlagGroupRegistration<TorchFlags> kRegistration(620);

}  // namespace
}  // namespace waveprof::cli
