#pragma once

#include <algorithm>
#include <vector>

#include "base/spill_vector.h"
#include "formats/process_trace.h"
#include "trace/names.h"

namespace waveprof::trace {

// A sink that passes on the rows for which `Rule::keep(row)` is true, as that leaves them. Rows of
// a kind that the rule has no keep() for belong to a dispatch, and stay if their kernel does.
template <class Rule>
class Filter : public Sink {
 public:
  Filter(Rule rule, const Catalog& catalog, Sink& next)
      : rule_(std::move(rule)), catalog_(catalog), next_(next) {}

  bool wants(Table table) const override { return table == Table::kKernels || next_.wants(table); }

  void on_spans(std::span<const Span> rows) override { pass(rows); }
  void on_kernels(std::span<const Kernel> rows) override { pass(rows); }
  void on_copies(std::span<const Copy> rows) override { pass(rows); }
  void on_allocations(std::span<const Allocation> rows) override { pass(rows); }
  void on_samples(std::span<const Sample> rows) override { pass(rows); }
  void on_off_cpu(std::span<const OffCpu> rows) override { pass(rows); }
  void on_series_points(std::span<const SeriesPoint> rows) override { pass(rows); }
  void on_call_totals(std::span<const CallTotal> rows) override { pass(rows); }
  void on_waits(std::span<const Wait> rows) override { pass(rows); }
  void on_memory_events(std::span<const MemoryEvent> rows) override { pass(rows); }
  void on_standstills(std::span<const Standstill> rows) override { pass(rows); }
  void on_counter_values(std::span<const CounterValue> rows) override { hold(rows, values_); }
  void on_pc_samples(std::span<const PcSample> rows) override { hold(rows, pc_samples_); }

  // After the last row.
  void finish() {
    std::sort(dispatches_.begin(), dispatches_.end());
    release(values_);
    release(pc_samples_);
  }

 private:
  template <class Row>
  void pass(std::span<const Row> rows) {
    // A trace that waited in memory comes in one piece, which must not be copied whole.
    constexpr size_t kBatchRows = 2048;
    std::vector<Row> kept;
    kept.reserve(std::min(rows.size(), kBatchRows));
    for (Row row : rows) {
      if (!rule_.keep(row)) continue;
      kept.push_back(row);
      if constexpr (std::is_same_v<Row, Kernel>) {
        if (has_dependents_) dispatches_.emplace_back(owner_of(catalog_, row), row.dispatch);
      }
      if (kept.size() < kBatchRows) continue;
      next_.deliver<Row>(kept);
      kept.clear();
    }
    if (!kept.empty()) next_.deliver<Row>(kept);
  }

  template <class Row>
  void hold(std::span<const Row> rows, SpillVector<Row>& held) {
    if constexpr (requires(Row row) { rule_.keep(row); }) {
      pass(rows);
    } else if (next_.wants(Row::kTable)) {
      held.append(rows.data(), rows.size());
    }
  }

  template <class Row>
  void release(SpillVector<Row>& held) {
    held.erase_if([&](const Row& row) {
      return !std::binary_search(dispatches_.begin(), dispatches_.end(),
                                 std::pair(owner_of(catalog_, row), row.dispatch));
    });
    if (!held.empty()) next_.deliver<Row>(held);
  }

  Rule rule_;
  const Catalog& catalog_;
  Sink& next_;
  bool has_dependents_ = !requires(CounterValue row) { rule_.keep(row); } &&
                         (next_.wants(Table::kCounterValues) || next_.wants(Table::kPcSamples));
  SpillVector<std::pair<ProcessId, uint64_t>> dispatches_;
  SpillVector<CounterValue> values_;
  SpillVector<PcSample> pc_samples_;
};

}  // namespace waveprof::trace
