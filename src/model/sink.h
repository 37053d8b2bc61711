// Where readers and consumers meet. A reader fills a Catalog and hands events to a Sink in
// batches, so that nothing needs the whole trace in memory.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "model/catalog.h"
#include "model/events.h"

namespace waveprof::model {

// What a reader can tell the linker, which otherwise holds all GPU work and all spans that nest
// until the input ends. None is needed for a right result, and a false one gives a wrong result.
// Each is about the rows from the last kEnd to the next, which are of whole processes.
enum class Promise {
  // Before the rows.
  kLinked,        // GPU work comes with its thread, range and caller, as the linker left them
  kRangesStated,  // GPU work whose launch is missing has its range, if it was in one
  kNested,        // spans have their depths, and a thread's come in the order in which they end
  // Between them.
  kAllLaunches,  // no span with a correlation id follows, and no memory event
  kAllSpans,     // no span follows
  // After them. The linker passes this one on.
  kEnd,
};

// Rows last only for the call.
class Sink {
 public:
  virtual ~Sink() = default;

  // A reader may skip the tables that are not wanted.
  virtual bool wants(Table /*table*/) const { return true; }

  virtual void on_spans(std::span<const Span> /*rows*/) {}
  virtual void on_kernels(std::span<const Kernel> /*rows*/) {}
  virtual void on_copies(std::span<const Copy> /*rows*/) {}
  virtual void on_allocations(std::span<const Allocation> /*rows*/) {}
  virtual void on_samples(std::span<const Sample> /*rows*/) {}
  virtual void on_off_cpu(std::span<const OffCpu> /*rows*/) {}
  virtual void on_counter_values(std::span<const CounterValue> /*rows*/) {}
  virtual void on_series_points(std::span<const SeriesPoint> /*rows*/) {}
  virtual void on_pc_samples(std::span<const PcSample> /*rows*/) {}
  virtual void on_call_totals(std::span<const CallTotal> /*rows*/) {}
  virtual void on_waits(std::span<const Wait> /*rows*/) {}
  virtual void on_memory_events(std::span<const MemoryEvent> /*rows*/) {}
  virtual void on_standstills(std::span<const Standstill> /*rows*/) {}

  virtual void promise(Promise /*promise*/) {}

  // Readers call this, and it calls the table's method above. A sink that treats all tables
  // alike, by their schema, overrides it instead.
  virtual void on_rows(Table table, const std::byte* rows, size_t count);

  template <class Row>
  void deliver(std::span<const Row> rows) {
    on_rows(Row::kTable, reinterpret_cast<const std::byte*>(rows.data()), rows.size());
  }
};

// Something that can be read, any number of times.
class Source {
 public:
  virtual ~Source() = default;
  virtual void read(Catalog& catalog, Sink& sink) = 0;
};

// Gathers single rows into batches. Call flush() at the end.
class Batcher {
 public:
  explicit Batcher(Sink& sink) : sink_(sink) {}

  template <class Row>
  void add(const Row& row) {
    *reinterpret_cast<Row*>(next_row(Row::kTable, sizeof row)) = row;
  }

  // Room for one more row, which the caller fills before calling anything else.
  std::byte* next_row(Table table, size_t row_bytes) {
    Batch& batch = batches_[index_of(table) - index_of(Table::kSpans)];
    if (batch.count * row_bytes == batch.bytes.size()) make_room(table, batch);
    return &batch.bytes[batch.count++ * row_bytes];
  }

  void flush();
  void promise(Promise promise) {
    flush();
    sink_.promise(promise);
  }

 private:
  struct Batch {
    std::vector<std::byte> bytes;
    size_t count = 0;
  };

  void make_room(Table table, Batch& batch);

  Sink& sink_;
  Batch batches_[kEventTableCount];
};

}  // namespace waveprof::model
