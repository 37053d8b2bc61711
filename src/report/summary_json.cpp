#include <cmath>

#include "report/result_view.h"
#include "report/summary_view.h"
#include "report/usage_view.h"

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

void write_steps(JsonWriter& json, const analysis::Summary& summary) {
  const analysis::StepTimes* steps = summary.model.typical_steps();
  if (steps == nullptr) return json.null();
  json.begin_object();
  json.field("count", steps->count);
  json.field("median_ns", steps->median_ns);
  json.field("found_by", steps->found_by);
  json.field("warm_up_count", steps->warm_up_count);
  json.field("start_ns", steps->start);
  json.field("min_ns", steps->min_ns);
  json.field("max_ns", steps->max_ns);
  json.field("mean_ns", steps->mean_ns);
  const std::optional<uint64_t> unprofiled_ns = summary.model.unprofiled_step_ns();
  unprofiled_ns ? json.field("unprofiled_ns", *unprofiled_ns) : json.field("unprofiled_ns", NAN);
  if (!summary.model.is_on_cpu) {
    json.field("compute_ns", steps->split.compute_ns);
    json.field("exposed_communication_ns", steps->split.communication_ns);
    json.field("exposed_copy_ns", steps->split.copy_ns);
    json.field("idle_ns", steps->idle_ns());
  }
  const analysis::Effort& effort = steps->effort;
  json.field("flops", effort.modelled_ns > 0 ? effort.flops : NAN);
  json.field("bytes", effort.modelled_ns > 0 ? effort.bytes : NAN);
  json.field("share_of_peak", effort.roofed_ns > 0 ? steps->share_of_peak() : NAN);
  json.field("share_of_matrix_peak", effort.roofed_ns > 0 ? steps->share_of_matrix_peak() : NAN);
  write_step_usage_fields(json, *steps);
  json.end_object();
}

}  // namespace

void write_run_fields(JsonWriter& json, const analysis::Summary& summary) {
  json.field("command", summary.command);
  json.field("duration_ns", summary.duration_ns);
  json.field("recorded_ns", summary.recorded_ns());
  write_steps(json.key("steps"), summary);
  write_closer_look(json.key("closer_look"), summary);
  json.field("processes", summary.processes.size());
  json.field("threads", summary.thread_count());
  if (summary.imbalance) write_imbalance(json.key("imbalance"), *summary.imbalance);
  json.field("samples", summary.samples);
  json.field("blocked_ns", summary.blocked_ns);
  json.field("preempted_ns", summary.preempted_ns);
  json.field("allocations", summary.allocations);
  json.field("allocated_bytes", summary.allocated_bytes);
  const uint64_t host_peak = summary.host_peak_bytes();
  host_peak > 0 ? json.field("host_peak_bytes", host_peak) : json.field("host_peak_bytes", NAN);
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
