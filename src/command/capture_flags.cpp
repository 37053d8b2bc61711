#include "command/capture_flags.h"

#include "launch/capture_folder.h"

namespace waveprof {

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

}  // namespace waveprof
