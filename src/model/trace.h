#pragma once

#include <vector>

#include "model/sink.h"

namespace waveprof::model {

// A whole trace in memory, for work that must sort or join it: `source.read(trace.catalog, trace)`.
class Trace : public Sink {
 public:
  Catalog catalog;
  std::vector<Span> spans;
  std::vector<Kernel> kernels;
  std::vector<Copy> copies;
  std::vector<Allocation> allocations;
  std::vector<Sample> samples;
  std::vector<OffCpu> off_cpu;
  std::vector<CounterValue> counter_values;
  std::vector<SeriesPoint> series_points;
  std::vector<PcSample> pc_samples;
  std::vector<CallTotal> call_totals;

  void on_rows(Table table, const std::byte* rows, size_t count) override;
  // Hands every event to a sink that works with this trace's catalog.
  void replay(Sink& sink) const;
};

}  // namespace waveprof::model
