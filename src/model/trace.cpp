#include "model/trace.h"

namespace waveprof::model {
namespace {

void for_each_table(auto& trace, const auto& visit) {
  visit(trace.spans);
  visit(trace.kernels);
  visit(trace.copies);
  visit(trace.allocations);
  visit(trace.samples);
  visit(trace.off_cpu);
  visit(trace.counter_values);
  visit(trace.series_points);
  visit(trace.pc_samples);
  visit(trace.call_totals);
  visit(trace.waits);
  visit(trace.memory_events);
  visit(trace.standstills);
}

}  // namespace

void Trace::on_rows(Table table, const std::byte* rows, size_t count) {
  for_each_table(*this, [&]<class Row>(SpillVector<Row>& kept) {
    if (table == Row::kTable) kept.append(reinterpret_cast<const Row*>(rows), count);
  });
}

void Trace::replay(Sink& sink) const {
  for_each_table(*this, [&]<class Row>(const SpillVector<Row>& kept) {
    if (!kept.empty() && sink.wants(Row::kTable)) sink.deliver<Row>(kept);
  });
}

}  // namespace waveprof::model
