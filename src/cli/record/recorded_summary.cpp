#include "cli/record/recorded_summary.h"

#include "analysis/findings/diagnosis.h"
#include "base/error.h"
#include "base/files.h"
#include "base/job.h"
#include "base/text.h"
#include "capture/capture.h"
#include "formats/capture/symbolizer.h"
#include "report/findings_view.h"
#include "report/summary_view.h"

namespace waveprof::cli {
namespace {

constexpr size_t kFindingsShown = 3;
// Findings keep every launch in memory, which nobody asked for yet.
constexpr uint64_t kLargestDiagnosedBytes = 100'000'000;

std::string describe(capture::Capture& capture) {
  uint64_t bytes = 0;
  for (const std::string& part : capture.parts()) bytes += file_size(part);
  if (bytes > kLargestDiagnosedBytes) return report::summary_text(analysis::summarize(capture));
  model::Catalog catalog;
  const analysis::Diagnosis diagnosis = analysis::diagnose(capture, catalog);
  return report::summary_text(diagnosis.summary) +
         report::findings_text(diagnosis.findings, kFindingsShown);
}

}  // namespace

void print_recorded_summary(const std::string& folder, const launch::Outcome& outcome) {
  const JobPlace place = job_place();
  if (place.rank > 0) return;
  // The target's status is what the caller needs, whatever becomes of the summary.
  try {
    capture::Capture capture(folder, formats::make_capture_symbolizer());
    if (place.rank == 0) {
      std::erase_if(capture.parts(), [&](const std::string& part) {
        return part.find(outcome.launch) == std::string::npos;
      });
    }
    const std::string text = describe(capture);
    const std::string quoted = shell_words({&folder, 1});
    const std::string next =
        place.size > 1
            ? fmt::format("This is rank 0 of {}. For all: waveprof summary {}", place.size, quoted)
            : fmt::format("For the timeline and flame graph: waveprof report {}", quoted);
    std::fputs(fmt::format("\n{}\nSaved in {}. {}\n", text, quoted, next).c_str(), stderr);
  } catch (const Error& error) {
    warn("{}", error.what());
  }
}

}  // namespace waveprof::cli
