#pragma once

#include <memory>
#include <vector>

#include "analysis/findings/gains.h"
#include "analysis/findings/idle_gaps.h"
#include "analysis/summary/summary.h"
#include "model/trace.h"

namespace waveprof::analysis {

struct Scene;

struct Diagnosis {
  Summary summary;
  std::vector<DeviceIdle> idle;
  std::vector<Finding> findings;  // largest cost first
  std::string verdict;            // how near to its roofs the GPU runs, if that is known
  // Where the threads stood, if the job was stalled, killed or interrupted at its end.
  std::shared_ptr<const Scene> scene;
  // For more predictions about the same trace.
  std::shared_ptr<const WorkLog> log;
  std::shared_ptr<const Predictor> predictor;

  // Every table of the summary, and the findings. They refer to this diagnosis.
  std::vector<model::ResultTable> tables() const;
};

// Reads the source once. `others` get its events too.
Diagnosis diagnose(model::Source& source, model::Catalog& catalog,
                   std::vector<model::Sink*> others = {});
Diagnosis diagnose(model::Trace& trace);

}  // namespace waveprof::analysis
