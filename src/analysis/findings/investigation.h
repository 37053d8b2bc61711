#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/diff/runs.h"
#include "analysis/digest/flame_graph.h"
#include "analysis/digest/listing.h"
#include "analysis/digest/timeline.h"
#include "analysis/findings/diagnosis.h"
#include "analysis/findings/findings_table.h"
#include "analysis/metrics/kernel_verdict.h"
#include "formats/threadtrace/trace_files.h"
#include "trace/open.h"

namespace waveprof::analysis {

// All that can be said of some inputs: traces, counter workloads and thread traces, in any mix.
struct Investigation {
  std::vector<std::string> inputs;
  std::vector<Finding> findings;  // of all of them, largest cost first
  std::optional<JointGain> joint_gain;
  std::vector<std::string> notes;

  std::vector<std::string> traces;  // those of the inputs that the next four come from
  model::Catalog catalog;
  std::optional<Diagnosis> diagnosis;
  Timeline timeline;
  std::vector<FlameGraph> flame_graphs;

  std::vector<metrics::Overview> workloads;
  std::vector<Listing> listings;

  MeasuredRun first_run;  // if that was asked for

  std::string verdict() const { return diagnosis ? diagnosis->verdict : ""; }
  model::ResultTable table_of_findings() const { return findings_table(findings); }
};

struct InvestigationOptions {
  formats::ThreadTraceInputs traced_code;  // where thread traces' code is, if not beside them
  bool with_views = false;                 // the timeline, flame graph and listings
  bool measures_first = false;             // the first recording, for a comparison
};

// Reads each recording once. Their traces make one timeline.
Investigation investigate(std::span<trace::Recording> recordings,
                          const InvestigationOptions& options);

}  // namespace waveprof::analysis
