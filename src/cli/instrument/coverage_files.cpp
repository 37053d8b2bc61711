#include "cli/instrument/coverage_files.h"

#include "base/error.h"
#include "base/files.h"
#include "cli/record/flag_group.h"
#include "report/coverage_view.h"

namespace waveprof::cli {
namespace {

// A rewritten program counts whenever it is recorded.
class CoverageOfRecording : public FlagGroup {
  void declare(Options& /*options*/, launch::Plan& /*plan*/,
               const std::string& /*amd_name*/) override {}
  void finished(const launch::Plan& plan) override { write_coverage_files(plan.folder); }
};

// Before any group that may remove the capture.
const FlagGroupRegistration<CoverageOfRecording> kRegistration(-1);

}  // namespace

void write_coverage_files(const std::string& capture_folder,
                          const std::function<std::string(const std::string&)>& path_of) {
  if (!is_folder(capture_folder)) return;
  const analysis::Coverage coverage = analysis::read_coverage(capture_folder);
  if (coverage.points.empty()) return;
  write_file(path_of("coverage.txt"), report::coverage_text(coverage));
  write_file(path_of("coverage.json"), report::coverage_json(coverage));
  fmt::print(stderr, "{}", report::coverage_percentages(coverage));
  inform("the counts are in {} and .json", path_of("coverage.txt"));
}

void write_coverage_files(const std::string& capture_folder) {
  write_coverage_files(capture_folder,
                       [&](const std::string& name) { return join_path(capture_folder, name); });
}

}  // namespace waveprof::cli
