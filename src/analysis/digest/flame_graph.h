#pragma once

#include <vector>

#include "model/sink.h"

namespace waveprof::analysis {

// A function under one path of callers. Node 0 is the root, and parents come before children.
struct FlameNode {
  uint32_t parent = 0;
  model::StringId function{};
  uint64_t samples = 0;  // its own and those below it
};

class FlameGraphSink : public model::Sink {
 public:
  bool wants(model::Table table) const override { return table == model::Table::kSamples; }
  void on_samples(std::span<const model::Sample> samples) override;

  // Of CPU time. The nodes that are too small to see are left out; their parents keep the samples.
  std::vector<FlameNode> finish(const model::Catalog& catalog) const;

 private:
  std::vector<uint64_t> of_stack_;
};

}  // namespace waveprof::analysis
