// The timeline's tracks of values over time: a GPU's counters, and what sensors say.
#pragma once

#include <map>
#include <vector>

#include "analysis/digest/timeline.h"
#include "analysis/memory/memory_rows.h"
#include "analysis/usage/sample_log.h"

namespace waveprof::analysis {

class CurveTracks {
 public:
  explicit CurveTracks(const model::Catalog& catalog) : catalog_(catalog), samples_(catalog) {}

  void add(const model::SeriesPoint& point);
  // It must outlive this.
  void set_memory(std::span<const GpuMemory> memory) { memory_ = memory; }

  // The use of the DRAM, the tensor cores and the SMs, where counters were sampled; then memory.
  std::vector<CurveTrack> of_gpu(model::DeviceId device);
  // Resident memory, and the readings of the GPUs' management libraries, by process.
  std::map<model::ProcessId, std::vector<CurveTrack>> sensors();

 private:
  std::vector<CurveTrack> counters_of(model::DeviceId device);

  const model::Catalog& catalog_;
  std::span<const GpuMemory> memory_;
  SampleLog samples_;
  std::vector<std::optional<bool>> is_sensor_;  // by series
  std::map<model::SeriesId, model::Curve> readings_;
};

}  // namespace waveprof::analysis
