// Which ROCm is used, and what the GPUs can measure.
#include <cstdio>
#include <cstdlib>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "base/variables.h"
#include "command/flag_group.h"
#include "launch/gpu/vendor.h"
#include "report/terminal.h"

namespace waveprof::compat {
namespace {

void print_available(launch::GpuVendor& vendor, const launch::Gpu& gpu) {
  fmt::print("PC sampling:\n");
  for (const launch::SamplingMethod& method : vendor.sampling_methods(gpu)) {
    fmt::print("  {}: unit {}, interval {} to {}{}\n", method.name, method.unit,
               method.min_interval, method.max_interval,
               method.power_of_two ? ", a power of two" : "");
  }
  const std::vector<launch::CounterInfo> counters = vendor.counters(gpu);
  const size_t width = report::terminal_width();
  fmt::print("Counters:\n");
  for (const launch::CounterInfo& counter : counters) {
    fmt::print("  {}{}\n", printable(counter.name),
               counter.expression.empty() ? "" : " = " + printable(counter.expression));
    if (counter.description.empty()) continue;
    const std::string text = report::wrap(printable(trim(counter.description)), 6, width);
    fmt::print("{}{}", text, text.ends_with('\n') ? "" : "\n");
  }
}

void print_available() {
  const std::vector<launch::FoundGpu> gpus = launch::find_gpus();
  if (gpus.empty()) warn("no GPU was found; `waveprof doctor` says why");
  const launch::Gpu* previous = nullptr;
  for (const auto& [vendor, gpu] : gpus) {
    const bool repeats = previous != nullptr && previous->architecture == gpu.architecture;
    fmt::print("GPU {}: {} ({}){}\n", gpu.index, gpu.name, gpu.architecture,
               repeats ? ", as above" : "");
    if (!repeats) print_available(*vendor, gpu);
    previous = &gpu;
  }
}

class RocmFlags : public FlagGroup {
 public:
  void declare(Options& options, launch::Plan& /*plan*/, const std::string& /*amd_name*/) override {
    options.group("GPUs and ROCm");
    options.toggle("-L,--list-avail", list_available_,
                   "List each GPU's counters and kinds of PC sampling");
    options
        .value("--rocm-root", rocm_root_,
               "The ROCm installation (default: $ROCM_PATH, or /opt/rocm)")
        .label("DIR");
    for (const char* name : {"--sdk-soversion", "--sdk-version"}) {
      options.each(
          name, 1, 1, [](const Options::Words&) {},
          "No meaning here: the program's runtime loads its own SDK");
    }
  }

  void prepare(launch::Plan& plan) override {
    if (!rocm_root_.empty()) {
      if (!is_folder(rocm_root_)) fail_usage("--rocm-root: {} is not a folder", rocm_root_);
      setenv(variable::kRocmPath, absolute_path(rocm_root_).c_str(), 1);
    }
    if (list_available_) {
      print_available();
      if (plan.command.empty()) std::exit(std::fflush(stdout) == 0 ? 0 : 1);
    }
  }

 private:
  bool list_available_ = false;
  std::string rocm_root_;
};

const FlagGroupRegistration<RocmFlags> kRegistration(590);

}  // namespace
}  // namespace waveprof::compat
