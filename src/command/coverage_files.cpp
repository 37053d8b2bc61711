#include "command/coverage_files.h"

#include "base/error.h"
#include "base/files.h"
#include "report/coverage_view.h"

namespace waveprof {

void write_coverage_files(const std::string& capture_folder,
                          const std::function<std::string(const std::string&)>& path_of) {
  if (!is_folder(capture_folder)) return;
  const analysis::Coverage coverage =
      analysis::coverage_of(formats::read_coverage_counts(capture_folder));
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

}  // namespace waveprof
