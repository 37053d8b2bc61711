// Where a study's PC samples fell, for either vendor.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace waveprof::metrics {

struct Study;

struct SampleCounts {
  uint64_t total = 0;
  // Host-trap samples say neither of these.
  uint64_t issued = 0;
  uint64_t stalled = 0;
  std::map<std::string, uint64_t> stall_reasons;  // of those that did not issue
  // NVIDIA's samples have no mask of lanes.
  uint64_t with_lanes = 0;
  double active_lane_shares = 0;  // added up

  void add(const SampleCounts& other);
  // The commonest reasons, with their counts.
  std::vector<std::pair<std::string, uint64_t>> main_stalls(size_t most) const;
};

struct InstructionHotspot {
  uint64_t code_object = 0;
  uint64_t offset = 0;
  std::string text;
  std::string source;  // "file:line", or ""
  SampleCounts samples;
};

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
};

// Of the study's selected kernels, if it has a selection.
std::vector<KernelHotspots> find_hotspots(const Study& study);

}  // namespace waveprof::metrics
