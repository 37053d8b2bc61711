#include "report/result_view.h"
#include "report/summary_view.h"

namespace waveprof::report {
namespace {

void write_imbalance(JsonWriter& json, const analysis::Imbalance& imbalance) {
  json.begin_object();
  json.field("straggler", imbalance.straggler.rank);
  json.field("cost_ns", imbalance.cost_ns);
  json.field("share", imbalance.share);
  json.field("mean_waiting_ns", imbalance.mean_waiting_ns);
  json.end_object();
}

}  // namespace

void write_run_fields(JsonWriter& json, const analysis::Summary& summary) {
  json.field("command", summary.command);
  json.field("duration_ns", summary.duration_ns);
  json.field("processes", summary.processes.size());
  json.field("threads", summary.thread_count());
  if (summary.imbalance) write_imbalance(json.key("imbalance"), *summary.imbalance);
  json.field("samples", summary.samples);
  json.field("blocked_ns", summary.blocked_ns);
  json.field("preempted_ns", summary.preempted_ns);
  json.field("allocations", summary.allocations);
  json.field("allocated_bytes", summary.allocated_bytes);
  json.key("loss").begin_object();
  for (const model::Loss& loss : summary.loss) json.field(loss.name, loss.count);
  json.end_object();
  json.key("notes").values(summary.notes);
  json.field("complete", summary.complete);
}

void write_summary_fields(JsonWriter& json, const analysis::Summary& summary) {
  write_run_fields(json, summary);
  write_table_fields(json, summary.tables());
}

}  // namespace waveprof::report
