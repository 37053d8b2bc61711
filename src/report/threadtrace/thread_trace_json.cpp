#include "base/json_writer.h"
#include "report/result_view.h"
#include "report/threadtrace/thread_trace_view.h"

namespace waveprof::report {
namespace {

using analysis::ThreadTraceSummary;

void write_cycles(JsonWriter& json, const analysis::WaveCycles& cycles, bool with_hidden) {
  json.field("hits", cycles.hits);
  json.field("latency", cycles.latency);
  json.field("stall", cycles.stall);
  json.field("idle", cycles.idle);
  if (!with_hidden) return;
  json.field("hidden_idle", cycles.hidden.idle);
  json.field("hidden_stall", cycles.hidden.stall);
  json.field("hidden_issue", cycles.hidden.issue);
}

void write_summary(JsonWriter& json, const ThreadTraceSummary& summary) {
  json.field("name", summary.name);
  json.field("dispatch", summary.dispatch);
  json.key("kernels").values(summary.kernels);
  json.field("gfxip", summary.generation);
  json.field("shader_engines", summary.shader_engines);
  json.field("waves", summary.waves);
  json.field("traced_waves", summary.traced_waves);
  json.field("unplaced", summary.unplaced);
  if (!summary.why_empty.empty()) json.field("why_empty", summary.why_empty);
  write_cycles(json, summary.cycles, summary.has_hidden_cycles);
  write_table_fields(json, summary.tables(true));
}

}  // namespace

void write_thread_traces(JsonWriter& json, const analysis::ThreadTraceAnalysis& traces) {
  json.begin_object();
  json.key("dispatches").objects(traces.dispatches, [&](const ThreadTraceSummary& summary) {
    write_summary(json, summary);
  });
  json.key("warnings").values(traces.warnings);
  json.end_object();
}

}  // namespace waveprof::report
