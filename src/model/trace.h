#pragma once

#include "base/spill_vector.h"
#include "model/sink.h"

namespace waveprof::model {

// A whole trace in memory, for work that must sort or join it: `source.read(trace.catalog, trace)`.
class Trace : public Sink {
 public:
  Catalog catalog;
  SpillVector<Span> spans;
  SpillVector<Kernel> kernels;
  SpillVector<Copy> copies;
  SpillVector<Allocation> allocations;
  SpillVector<Sample> samples;
  SpillVector<OffCpu> off_cpu;
  SpillVector<CounterValue> counter_values;
  SpillVector<SeriesPoint> series_points;
  SpillVector<PcSample> pc_samples;
  SpillVector<CallTotal> call_totals;
  SpillVector<Wait> waits;
  SpillVector<MemoryEvent> memory_events;
  SpillVector<Standstill> standstills;

  void on_rows(Table table, const std::byte* rows, size_t count) override;
  // Hands every event to a sink that works with this trace's catalog.
  void replay(Sink& sink) const;
};

}  // namespace waveprof::model
