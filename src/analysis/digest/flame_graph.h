#pragma once

#include <string>
#include <vector>

#include "analysis/summary/busy_time.h"
#include "analysis/summary/summary.h"
#include "model/sink.h"

namespace waveprof::analysis {

// A function under one path of callers. Node 0 is the root, and parents come before children.
struct FlameNode {
  uint32_t parent = 0;
  model::FrameId frame{};  // one of the function's
  uint64_t samples = 0;    // its own and those below it
  uint64_t own_samples = 0;
  std::vector<SampledLine> lines;  // the few at which it stood most, running or calling
};

// Of CPU time. The nodes that are too small to see are left out; their parents keep the samples.
struct FlameGraph {
  // Native code then counts as the own time of the Python function that called it, or of the root.
  bool only_python = false;
  bool only_steps = false;  // without the start-up, which is mostly imports
  std::vector<FlameNode> nodes;
  std::vector<uint32_t> node_of_stack;
};

class FlameGraphSink : public model::Sink {
 public:
  bool wants(model::Table table) const override { return table == model::Table::kSamples; }
  void on_samples(std::span<const model::Sample> samples) override;

  // The graph of everything comes first. Then come those of Python, of the time of the steps, and
  // of both, where they show something else.
  std::vector<FlameGraph> finish(const model::Catalog& catalog, Interval steps) const;

 private:
  struct Sample {
    model::Time time;
    model::StackId stack;
    uint32_t count;
  };

  SpillVector<Sample> samples_;
};

}  // namespace waveprof::analysis
