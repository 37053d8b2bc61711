#include "cli/record/recorded_summary.h"

#include "analysis/summary/summary.h"
#include "base/error.h"
#include "base/job.h"
#include "base/text.h"
#include "capture/capture.h"
#include "formats/capture/symbolizer.h"
#include "report/summary_view.h"

namespace waveprof::cli {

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
    const std::string text = report::summary_text(analysis::summarize(capture));
    const std::string quoted = shell_words({&folder, 1});
    const std::string next =
        place.size > 1
            ? fmt::format("This is rank 0 of {}. For all: waveprof summary {}", place.size, quoted)
            : fmt::format("For a timeline: waveprof convert {} -f pftrace", quoted);
    std::fputs(fmt::format("\n{}Saved in {}. {}\n", text, quoted, next).c_str(), stderr);
  } catch (const Error& error) {
    warn("{}", error.what());
  }
}

}  // namespace waveprof::cli
