// A workload is opened in two steps, because the counters worth reading depend on its chip.
#pragma once

#include <string>
#include <vector>

#include "formats/workload/pass.h"
#include "formats/workload/workload.h"
#include "trace/select/selection.h"
#include "trace/workload/pc_samples.h"

namespace waveprof::trace {

class OpenWorkload {
 public:
  // Reads the small files of a folder that `profile` wrote.
  static OpenWorkload of_folder(const std::string& folder, const Selection& selection = {});
  // For a trace, which has been read already.
  OpenWorkload(formats::Workload head, std::vector<formats::Pass> passes, SampledKernels samples)
      : workload(std::move(head)), samples(std::move(samples)), passes_(std::move(passes)) {}

  // Reads the passes and joins them. Call it once.
  void read_dispatches(const formats::WantedCounters& wanted);
  void read_samples();

  formats::Workload workload;  // with dispatches after read_dispatches()
  SampledKernels samples;      // after read_samples()

 private:
  std::vector<formats::Pass> passes_;
  Selection selection_;  // that is still to be made
  bool reads_folder_ = false;
};

}  // namespace waveprof::trace
