// Where a study's PC samples fell, for either vendor.
#pragma once

#include <string>
#include <vector>

#include "trace/workload/pc_samples.h"

namespace waveprof::metrics {

struct Study;

using trace::SampleCounts;
using InstructionHotspot = trace::SampledInstruction;

struct LineHotspot {
  std::string source;
  SampleCounts samples;
};

// The lists have the most sampled first.
struct KernelHotspots {
  std::string name;
  SampleCounts samples;
  std::vector<InstructionHotspot> instructions;
  std::vector<LineHotspot> lines;  // empty without debug information
  std::string architecture;
  std::vector<InstructionHotspot> unsampled;
};

// Of the study's selected kernels, if it has a selection.
std::vector<KernelHotspots> find_hotspots(const Study& study);

}  // namespace waveprof::metrics
