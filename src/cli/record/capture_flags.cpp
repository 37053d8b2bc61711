#include "cli/record/capture_flags.h"

#include "cli/record/flag_group.h"
#include "launch/capture_folder.h"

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

 private:
  uint32_t ring_megabytes_ = 0;
};

const FlagGroupRegistration<CaptureFlags> kRegistration(0);

}  // namespace

void declare_capture_flags(Options& options, launch::Plan& plan) {
  options.group("Capture");
  options
      .value("-d,--output-directory", plan.folder,
             "The capture's folder (default: waveprof-PROGRAM)")
      .label("DIR");
  const Option overwrite =
      options.flag("--overwrite", plan.overwrite, "Replace a capture that is in the folder");
  options.flag("--append", plan.append, "Add to a capture that is in the folder")
      .excludes(overwrite);
  options
      .value("--staging", plan.staging,
             "Record here and move the parts over at the end, as is done by default for a folder "
             "on a network file system")
      .label("DIR");
  options.toggle("--selected-regions", plan.selected_regions,
                 "Start paused; collect between roctxProfilerResume and Pause, or "
                 "cudaProfilerStart and Stop");
}

void choose_default_folder(launch::Plan& plan, const std::string& program) {
  if (plan.folder.empty())
    plan.folder = launch::default_folder(program, plan.overwrite || plan.append);
}

}  // namespace waveprof::cli
