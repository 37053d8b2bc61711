#include "command/capture_flags.h"
#include "command/coverage_files.h"
#include "command/flag_group.h"

namespace waveprof::cli {
namespace {

class CaptureFlags : public FlagGroup {
 public:
  void declare(Options& options, launch::Plan& plan, const std::string& /*amd_name*/) override {
    declare_capture_flags(options, plan);
    options.toggle("--selected-regions-ref-count", plan.count_region_references,
                   "As --selected-regions, but regions nest: the last pause stops collection");
    options
        .value("--ring-buffer", ring_megabytes_,
               "Keep only the newest records, about this many for each process")
        .label("MB");
  }

  void prepare(launch::Plan& plan) override {
    if (ring_megabytes_ > 0) plan.ring_bytes = uint64_t{ring_megabytes_} * 1'000'000;
  }

  // A rewritten program counts whenever it is recorded.
  void finished(const launch::Plan& plan) override { write_coverage_files(plan.folder); }

 private:
  uint32_t ring_megabytes_ = 0;
};

const FlagGroupRegistration<CaptureFlags> kRegistration(0);

}  // namespace
}  // namespace waveprof::cli
