#include "analysis/summary/ranks.h"
#include "report/summary_view.h"

namespace waveprof::report {
namespace {

using analysis::Timing;

void write_timings(JsonWriter& json, std::string_view key, const std::vector<Timing>& timings,
                   const std::function<void(const Timing&)>& write_extras) {
  json.key(key).objects(timings, [&](const Timing& timing) {
    json.field("name", timing.name);
    json.field("calls", timing.calls);
    json.field("total_ns", timing.total_ns);
    json.field("min_ns", timing.min_ns);
    json.field("max_ns", timing.max_ns);
    json.field("stddev_ns", timing.deviation_ns);
    write_extras(timing);
  });
}

void write_functions(JsonWriter& json, const std::vector<analysis::SampledFunction>& functions) {
  json.key("functions").objects(functions, [&](const analysis::SampledFunction& function) {
    json.field("name", function.name);
    json.field("self_samples", function.self_samples);
    json.field("total_samples", function.total_samples);
    json.field("module", function.module);
    json.field("hottest_line", function.hottest_line());
  });
}

void write_gpus(JsonWriter& json, const std::vector<analysis::GpuUse>& gpus) {
  json.key("gpus").objects(gpus, [&](const analysis::GpuUse& gpu) {
    json.field("name", gpu.name);
    json.field("index", gpu.index);
    json.field("pid", gpu.pid);
    json.field("busy_ns", gpu.busy_ns);
    json.field("window_ns", gpu.window_ns);
  });
}

void write_job(JsonWriter& json, const analysis::Summary& summary) {
  json.key("ranks").objects(summary.ranks, [&](const analysis::RankUse& rank) {
    json.field("rank", rank.rank);
    json.field("host", rank.host);
    json.field("duration_ns", rank.duration_ns());
    json.field("gpu_busy_ns", rank.gpu_busy_ns);
    json.field("mpi_ns", rank.mpi_ns);
    json.field("collective_ns", rank.collective_ns);
    json.field("complete", rank.complete);
  });
  const std::optional<analysis::Imbalance> imbalance = analysis::imbalance_of(summary.ranks);
  if (!imbalance) return;
  json.key("imbalance").begin_object();
  json.field("straggler", imbalance->straggler.rank);
  json.field("cost_ns", imbalance->cost_ns);
  json.field("share", imbalance->share);
  json.field("mean_waiting_ns", imbalance->mean_waiting_ns);
  json.end_object();
}

}  // namespace

void write_summary_fields(JsonWriter& json, const analysis::Summary& summary) {
  json.field("command", summary.command);
  json.field("duration_ns", summary.duration_ns);
  json.field("processes", summary.processes.size());
  json.field("threads", summary.threads.size());
  write_gpus(json, summary.gpus);
  write_job(json, summary);
  write_timings(json, "kernels", summary.kernels, [](const Timing&) {});
  write_timings(json, "api", summary.api,
                [&](const Timing& call) { json.field("domain", name_of(call.domain)); });
  write_timings(json, "copies", summary.copies,
                [&](const Timing& copy) { json.field("bytes", copy.bytes); });
  write_timings(json, "ranges", summary.ranges, [&](const Timing& range) {
    json.field("outermost_ns", range.outermost_ns());
    json.field("gpu_ns", range.gpu_ns);
  });
  write_timings(json, "calls", summary.calls, [&](const Timing& call) {
    json.field("outermost_ns", call.outermost_ns());
    json.field("self_ns", call.self_ns);
    json.field("gpu_ns", call.gpu_ns);
  });
  write_functions(json, summary.functions);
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

}  // namespace waveprof::report
