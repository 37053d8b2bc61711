#include "cli/record/recorded_summary.h"

#include <sys/stat.h>

#include "analysis/findings/diagnosis.h"
#include "analysis/findings/hang_rule.h"
#include "analysis/findings/memory_rules.h"
#include "base/error.h"
#include "base/job.h"
#include "base/text.h"
#include "capture/capture.h"
#include "formats/capture/symbolizer.h"
#include "formats/recognise.h"
#include "model/tee.h"
#include "report/findings_view.h"
#include "report/summary_view.h"
#include "report/terminal.h"
#include "trace/linked_source.h"
#include "trace/passes/joined_passes.h"

namespace waveprof::cli {
namespace {

constexpr size_t kFindingsShown = 3;
// Findings keep every launch in memory, which nobody asked for yet.
constexpr uint64_t kLargestDiagnosedBytes = 100'000'000;

std::string advice_of(const analysis::Diagnosis& diagnosis) {
  if (!diagnosis.findings.empty() || diagnosis.verdict.empty()) {
    const auto joint = analysis::predict_joint_gain(diagnosis.predictor.get(), diagnosis.findings);
    return report::findings_text(diagnosis.findings, kFindingsShown, joint);
  }
  return "\n" +
         report::wrap("Nothing stands out. " + diagnosis.verdict, 0, report::terminal_width());
}

// With only the findings about emergencies.
std::string describe_briefly(model::Source& source) {
  model::Catalog catalog;
  const std::unique_ptr<analysis::SummarySink> sink = analysis::make_summary_sink(catalog);
  analysis::SceneLog scene_log;
  model::Tee both({sink.get(), &scene_log});
  source.read(catalog, both);
  const analysis::Summary summary = sink->finish();
  std::vector<analysis::Finding> findings;
  find_memory_problems(summary, findings);
  if (auto hang = find_hang(scene_log.scene(catalog), catalog)) findings.push_back(*hang);
  return report::summary_text(summary, 0, report::findings_text(findings, kFindingsShown, {}));
}

std::string describe(capture::Capture& capture, bool has_passes = false) {
  capture.keep_launches_of(job_place().rank);
  uint64_t bytes = 0;
  for (const std::string& part : capture.parts()) {
    struct stat file{};
    if (stat(part.c_str(), &file) == 0) bytes += file.st_size;
  }
  trace::JoinedPasses joined(capture);
  trace::LinkedSource source(has_passes ? static_cast<model::Source&>(joined) : capture);
  // From its own part, a rank would blame itself for the time in which it waits for another.
  if (bytes > kLargestDiagnosedBytes || job_place().has_others()) return describe_briefly(source);
  model::Catalog catalog;
  const analysis::Diagnosis diagnosis = analysis::diagnose(source, catalog);
  return report::summary_text(diagnosis.summary, 0, advice_of(diagnosis));
}

}  // namespace

launch::CaptureReader RecordedSummary::reader() {
  if (job_place().rank > 0) return {};
  return [this](capture::Capture& capture) { text_ = describe(capture); };
}

void RecordedSummary::print(const std::string& folder) {
  const JobPlace place = job_place();
  if (place.rank > 0) return;
  // The target's status is what the caller needs, whatever becomes of the summary.
  try {
    if (text_.empty()) {
      capture::Capture capture(folder, formats::make_capture_symbolizer());
      text_ = describe(capture, formats::recognise(folder).may_have_passes);
    }
    const std::string quoted = shell_words({&folder, 1});
    const std::string next =
        place.has_others()
            ? fmt::format(
                  "This is rank 0{0} alone. Once the job has ended:\n"
                  "  waveprof summary {1}    # all ranks, and who waits for whom\n"
                  "  waveprof report {1}     # what to fix",
                  place.size > 1 ? fmt::format(" of {}", place.size) : "", quoted)
            : fmt::format("For the timeline and flame graph: waveprof report {}", quoted);
    std::fputs(fmt::format("\n{}\nSaved in {}. {}\n", text_, quoted, next).c_str(), stderr);
  } catch (const std::exception& error) {
    warn("{}", error.what());
  }
}

}  // namespace waveprof::cli
