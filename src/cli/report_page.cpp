#include "cli/report_page.h"

#include "command/input_flags.h"
#include "formats/source_lines.h"
#include "report/html/page.h"

namespace waveprof::cli {

std::vector<analysis::MeasuredRun> measure_runs(std::span<const std::string> paths,
                                                const trace::Selection& selection) {
  std::vector<analysis::MeasuredRun> runs;
  for (const std::string& path : paths) {
    trace::Recording recording = open_inputs({path}, selection);
    runs.push_back(analysis::measure_run(recording));
  }
  return runs;
}

void write_report_page(const std::string& path, analysis::Investigation& found,
                       const analysis::Comparison* comparison) {
  for (analysis::Listing& listing : found.listings) {
    std::vector<std::string> places;
    places.reserve(listing.cost_of_line.size());
    for (const auto& [place, cost] : listing.cost_of_line) places.push_back(place);
    listing.source = formats::read_source_lines(places);
  }
  report::write_html_report(path, found, comparison);
}

void write_report_page(const std::string& path, analysis::Investigation& found,
                       std::span<const std::string> base, const trace::Selection& selection) {
  if (base.empty()) return write_report_page(path, found, nullptr);
  const analysis::Comparison comparison =
      analysis::compare_runs(measure_runs(base, selection), {found.first_run}, {});
  write_report_page(path, found, &comparison);
}

}  // namespace waveprof::cli
