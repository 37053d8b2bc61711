#include "cli/profile/roofline_file.h"

#include "analysis/metrics/study.h"
#include "base/error.h"
#include "base/files.h"
#include "report/metrics/roofline_view.h"
#include "trace/open.h"

namespace waveprof::cli {

void write_roofline_file(const std::string& workload, const std::string& name, bool quiet) {
  constexpr size_t kKernelsDrawn = 10;
  const std::string path = join_path(workload, name);
  try {
    metrics::StudyOptions options;
    options.depth = metrics::StudyOptions::Depth::kOverview;
    const metrics::Study study =
        metrics::make_study(trace::open({workload}).as_workload(), options);
    write_file(path, report::as_pdf(report::draw_roofline(make_overview(study, kKernelsDrawn))));
    if (!quiet) inform("wrote {}", path);
  } catch (const Error& error) {
    warn("{} was not written: {}", name, error.what());
  }
}

}  // namespace waveprof::cli
