#include <vector>

#include "base/json_writer.h"
#include "report/threadtrace/thread_trace_view.h"

namespace waveprof::report {
namespace {

using analysis::ThreadTraceSummary;
using analysis::TracedInstruction;

void write_summary(JsonWriter& json, const ThreadTraceSummary& summary) {
  const auto write_cycles = [&](const analysis::WaveCycles& cycles) {
    json.field("hits", cycles.hits);
    json.field("latency", cycles.latency);
    json.field("stall", cycles.stall);
    json.field("idle", cycles.idle);
    if (!summary.has_hidden_cycles) return;
    json.field("hidden_idle", cycles.hidden.idle);
    json.field("hidden_stall", cycles.hidden.stall);
    json.field("hidden_issue", cycles.hidden.issue);
  };
  const auto write_place = [&](const TracedInstruction& instruction) {
    json.field("code_object", instruction.code_object_id);
    json.field("address", instruction.address);
    json.field("text", instruction.text);
    json.field("source", instruction.source);
  };
  json.field("name", summary.name);
  json.field("dispatch", summary.dispatch);
  json.key("kernels").values(summary.kernels);
  json.field("gfxip", summary.generation);
  json.field("shader_engines", summary.shader_engines);
  json.field("waves", summary.waves);
  json.field("traced_waves", summary.traced_waves);
  json.field("unplaced", summary.unplaced);
  if (!summary.why_empty.empty()) json.field("why_empty", summary.why_empty);
  write_cycles(summary.cycles);
  json.key("instructions").objects(summary.instructions, [&](const auto& instruction) {
    write_place(instruction);
    write_cycles(instruction.cycles);
  });
  json.key("source_lines").objects(summary.source_lines, [&](const auto& line) {
    json.field("source", line.source);
    write_cycles(line.cycles);
  });
  json.key("waits").objects(summary.waits, [&](const auto& wait) {
    write_place(summary.instructions[wait.instruction]);
    write_cycles(summary.instructions[wait.instruction].cycles);
    json.key("waited_for").objects(wait.waited_for, [&](const auto& operation) {
      write_place(summary.instructions[operation.instruction]);
      json.field("count", operation.count);
    });
  });
  json.key("markers").objects(summary.markers, [&](const auto& marker) {
    json.field("name", marker.name);
    json.field("count", marker.count);
    json.field("cycles", marker.cycles);
    json.field("self_cycles", marker.self_cycles);
  });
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
