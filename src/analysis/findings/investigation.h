#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/digest/flame_graph.h"
#include "analysis/digest/listing.h"
#include "analysis/digest/timeline.h"
#include "analysis/findings/diagnosis.h"
#include "analysis/findings/findings_table.h"
#include "analysis/metrics/kernel_verdict.h"
#include "formats/threadtrace/trace_files.h"

namespace waveprof::analysis {

// All that can be said of some inputs: traces, counter workloads and thread traces, in any mix.
struct Investigation {
  std::vector<std::string> inputs;
  std::vector<Finding> findings;  // of all of them, largest cost first
  std::vector<std::string> notes;

  std::vector<std::string> traces;  // those of the inputs that the next four come from
  model::Catalog catalog;
  std::optional<Diagnosis> diagnosis;
  Timeline timeline;
  std::vector<FlameNode> flame_graph;

  std::vector<metrics::Overview> workloads;
  std::vector<Listing> listings;

  model::ResultTable table_of_findings() const { return findings_table(findings); }
};

// `thread_traces` says where their code is, if not beside them. Without `with_views`, the timeline,
// flame graph and listings are left out.
Investigation investigate(const std::vector<std::string>& inputs,
                          formats::ThreadTraceInputs thread_traces, bool with_views);

}  // namespace waveprof::analysis
