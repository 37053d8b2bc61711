#include "model/sink.h"

#include "model/schema.h"

namespace waveprof::model {
namespace {

constexpr size_t kBatchRows = 2048;

template <class Row>
std::span<const Row> as(const std::byte* rows, size_t count) {
  return {reinterpret_cast<const Row*>(rows), count};
}

}  // namespace

void Sink::on_rows(Table table, const std::byte* rows, size_t count) {
  switch (table) {
    case Table::kSpans:
      return on_spans(as<Span>(rows, count));
    case Table::kKernels:
      return on_kernels(as<Kernel>(rows, count));
    case Table::kCopies:
      return on_copies(as<Copy>(rows, count));
    case Table::kAllocations:
      return on_allocations(as<Allocation>(rows, count));
    case Table::kSamples:
      return on_samples(as<Sample>(rows, count));
    case Table::kOffCpu:
      return on_off_cpu(as<OffCpu>(rows, count));
    case Table::kCounterValues:
      return on_counter_values(as<CounterValue>(rows, count));
    case Table::kSeriesPoints:
      return on_series_points(as<SeriesPoint>(rows, count));
    case Table::kPcSamples:
      return on_pc_samples(as<PcSample>(rows, count));
    case Table::kCallTotals:
      return on_call_totals(as<CallTotal>(rows, count));
    case Table::kWaits:
      return on_waits(as<Wait>(rows, count));
    case Table::kMemoryEvents:
      return on_memory_events(as<MemoryEvent>(rows, count));
    case Table::kStandstills:
      return on_standstills(as<Standstill>(rows, count));
    default:
      return;
  }
}

void Batcher::make_room(Table table, Batch& batch) {
  if (batch.count > 0) sink_.on_rows(table, batch.bytes.data(), batch.count);
  batch.count = 0;
  batch.bytes.resize(kBatchRows * find_schema(table)->row_bytes);
}

void Batcher::flush() {
  uint32_t table = index_of(Table::kSpans);
  for (Batch& batch : batches_) {
    if (batch.count > 0) make_room(Table{table}, batch);
    ++table;
  }
}

}  // namespace waveprof::model
