#include "cli/profile/amd_files.h"

#include <filesystem>

#include "analysis/metrics/study.h"
#include "base/error.h"
#include "base/files.h"
#include "base/job.h"
#include "base/text.h"
#include "report/metrics/roofline_view.h"
#include "trace/open.h"

namespace waveprof::cli {

void write_roofline_files(const std::string& workload, const std::string& stem, bool quiet) {
  constexpr size_t kKernelsDrawn = 10;
  const std::string path = join_path(workload, stem);
  try {
    metrics::StudyOptions options;
    options.depth = metrics::StudyOptions::Depth::kOverview;
    const metrics::Study study =
        metrics::make_study(trace::open({workload}).as_workload(), options);
    const report::Picture picture = report::draw_roofline(make_overview(study, kKernelsDrawn));
    write_file(path + ".pdf", report::as_pdf(picture));
    write_file(path + ".html",
               "<!doctype html>\n<meta charset='utf-8'>\n<title>Roofline</title>\n" +
                   report::as_svg(picture));
    if (!quiet) inform("wrote {}.pdf and .html", path);
  } catch (const Error& error) {
    warn("the roofline was not drawn: {}", error.what());
  }
}

void link_as_rank_zero(const std::string& workload) {
  const JobPlace place = job_place();
  if (place.has_others() || (place.rank != 0 && environment(variable::kSlurmRank) != "0")) return;
  // This fails where something has the name already, which then stays.
  std::error_code unused;
  std::filesystem::create_directory_symlink(file_name(workload),
                                            join_path(parent_folder(workload), "0"), unused);
}

void remove_link_at(const std::string& workload) {
  std::error_code unused;
  const std::filesystem::path target = std::filesystem::read_symlink(workload, unused);
  // One that leads elsewhere is the user's.
  if (!target.empty() && !target.has_parent_path()) std::filesystem::remove(workload, unused);
}

}  // namespace waveprof::cli
