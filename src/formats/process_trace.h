#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "formats/model_names.h"
#include "model/trace.h"

namespace waveprof::formats {

// One process's share of a trace, which is what AMD's formats keep together. It points into the
// trace, and lasts until that changes.
struct ProcessTrace {
  const Catalog& catalog;
  ProcessId id;

  std::vector<ThreadId> threads;
  std::vector<DeviceId> devices;
  std::vector<StreamId> streams;
  std::vector<CodeObjectId> code_objects;
  std::vector<SymbolId> symbols;
  std::vector<CounterId> counters;
  std::vector<const Attribute*> attributes;

  std::span<const Span> spans;
  std::span<const Kernel> kernels;
  std::span<const Copy> copies;
  std::span<const Allocation> allocations;
  std::span<const Sample> samples;
  std::span<const OffCpu> off_cpu;
  std::span<const CounterValue> counter_values;  // by dispatch, device, counter and instance
  std::span<const SeriesPoint> series_points;
  std::span<const PcSample> pc_samples;
  std::span<const CallTotal> call_totals;
  std::span<const Wait> waits;
  std::span<const MemoryEvent> memory_events;
  std::span<const Standstill> standstills;

  const Process& process() const { return catalog[id]; }
  size_t event_count() const;
  void replay(Sink& sink) const;  // hands it every table that has rows and that it wants
  std::string title() const;      // "train.py (rank 3)"
  std::string guid() const;
  // Of the process, or of one of its devices; "" if it has none.
  std::string_view attribute(std::string_view name, DeviceId device = {}) const;

  std::span<const CounterValue> values_of(const Kernel& kernel) const;
  // Calls `visit` for each counter of the kernel, with the sum over its instances.
  void for_each_total(const Kernel& kernel,
                      const std::function<void(CounterId, double)>& visit) const;
};

// Reorders the trace's rows. There is always at least one process.
std::vector<ProcessTrace> split_by_process(Trace& trace);

template <class Row>
ProcessId owner_of(const Catalog& catalog, const Row& row) {
  if constexpr (requires { row.series; }) {
    const Series& series = catalog[row.series];
    return is_set(series.process) ? series.process : owner_of(catalog, series);
  }
  if constexpr (requires { row.thread; }) {
    if (is_set(row.thread)) return catalog[row.thread].process;
  }
  if constexpr (requires { row.device; }) return catalog[row.device].process;
  return {};
}

}  // namespace waveprof::formats
