#include <vector>

#include "formats/threadtrace/json_file.h"
#include "report/threadtrace/thread_trace_view.h"

namespace waveprof::report {
namespace {

using analysis::ThreadTraceSummary;
using analysis::TracedInstruction;
using formats::write_json_array;

void write_objects(JsonWriter& json, const auto& items, const auto& write_fields) {
  write_json_array(json, items, [&](const auto& item) {
    json.begin_object();
    write_fields(item);
    json.end_object();
  });
}

void write_texts(JsonWriter& json, const std::vector<std::string>& texts) {
  write_json_array(json, texts, [&](const std::string& text) { json.value(text); });
}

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
  write_texts(json.key("kernels"), summary.kernels);
  json.field("gfxip", summary.generation);
  json.field("shader_engines", summary.shader_engines);
  json.field("waves", summary.waves);
  json.field("traced_waves", summary.traced_waves);
  json.field("unplaced", summary.unplaced);
  if (!summary.why_empty.empty()) json.field("why_empty", summary.why_empty);
  write_cycles(summary.cycles);
  write_objects(json.key("instructions"), summary.instructions, [&](const auto& instruction) {
    write_place(instruction);
    write_cycles(instruction.cycles);
  });
  write_objects(json.key("source_lines"), summary.source_lines, [&](const auto& line) {
    json.field("source", line.source);
    write_cycles(line.cycles);
  });
  write_objects(json.key("waits"), summary.waits, [&](const auto& wait) {
    write_place(summary.instructions[wait.instruction]);
    write_cycles(summary.instructions[wait.instruction].cycles);
    write_objects(json.key("waited_for"), wait.waited_for, [&](const auto& operation) {
      write_place(summary.instructions[operation.instruction]);
      json.field("count", operation.count);
    });
  });
  write_objects(json.key("markers"), summary.markers, [&](const auto& marker) {
    json.field("name", marker.name);
    json.field("count", marker.count);
    json.field("cycles", marker.cycles);
    json.field("self_cycles", marker.self_cycles);
  });
}

}  // namespace

void write_thread_traces(JsonWriter& json, const analysis::ThreadTraceAnalysis& traces) {
  json.begin_object();
  write_objects(json.key("dispatches"), traces.dispatches,
                [&](const ThreadTraceSummary& summary) { write_summary(json, summary); });
  write_texts(json.key("warnings"), traces.warnings);
  json.end_object();
}

}  // namespace waveprof::report
