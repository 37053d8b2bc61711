#include <algorithm>
#include <map>

#include "analysis/call_graph/call_forest.h"

namespace waveprof::analysis {
namespace {

using Kind = Component::Kind;
using model::Sample;

constexpr std::string_view kWallEvent = "wall";
constexpr model::StackId kOffCpuStack{~uint32_t{0}};

// Samples of the same thread and stack are added up first, so that each stack is walked once.
using StackTotals = std::map<std::pair<model::ThreadId, model::StackId>, Values>;

CallGraph graph_of_stacks(const model::Catalog& catalog, const StackTotals& totals,
                          const CallGraphOptions& options, std::string name,
                          std::string description, Kind kind) {
  CallForest forest(catalog, options);
  for (const auto& [place, values] : totals) {
    const auto [thread, stack] = place;
    const CallForest::NodeId root = forest.root(thread);
    forest.add(stack == kOffCpuStack ? forest.child(root, "[off the CPU]")
               : is_set(stack)       ? forest.node_of(stack, root)
                                     : forest.child(root, "[unknown]"),
               values);
  }
  forest.add_to_callers();
  return forest.graph(std::move(name), std::move(description), kind);
}

// CPU-time samples cannot tell where a thread waited, so all the time between them that they do
// not account for goes into one row.
StackTotals with_time_off_cpu(const model::Trace& trace, StackTotals totals) {
  struct Stretch {
    model::Time first = ~model::Time{0};
    model::Time last = 0;
    double on_cpu = 0;
  };
  std::map<model::ThreadId, Stretch> threads;
  for (const Sample& sample : trace.samples) {
    if (is_set(sample.event)) continue;
    Stretch& stretch = threads[sample.thread];
    const uint64_t length = sample.period * sample.count;
    stretch.first = std::min(stretch.first, sample.time - std::min(sample.time, length));
    stretch.last = std::max(stretch.last, sample.time);
    stretch.on_cpu += length;
  }
  for (const auto& [thread, stretch] : threads) {
    const double rest = (stretch.last - stretch.first) - stretch.on_cpu;
    if (rest > 0) totals[{thread, kOffCpuStack}].add(rest);
  }
  return totals;
}

// A flat call graph in percent of each thread's samples.
CallGraph as_percentages(CallGraph graph) {
  graph.kind = Kind::kPercent;
  for (ProcessCalls& process : graph.processes) {
    for (ThreadCalls& thread : process.threads) {
      double all = 0;
      for (const CallGraphRow& row : thread.rows) all += row.self;
      for (CallGraphRow& row : thread.rows) {
        row.total *= 100 / all;
        row.self *= 100 / all;
        const uint64_t samples = row.values.calls;
        row.values = Values::of(row.total / samples, samples);
      }
    }
  }
  return graph;
}

}  // namespace

std::vector<CallGraph> sample_call_graphs(const model::Trace& trace,
                                          const CallGraphOptions& options) {
  const model::Catalog& catalog = trace.catalog;
  std::map<std::string_view, StackTotals> events;
  for (const Sample& sample : trace.samples) {
    if (sample.count == 0 || sample.period == 0) continue;
    events[catalog[sample.event]][{sample.thread, sample.stack}] +=
        Values::of(sample.period, sample.count);
  }
  std::vector<CallGraph> graphs;
  const auto add = [&](const StackTotals& totals, const std::string& name,
                       const std::string& description, Kind kind) {
    graphs.push_back(graph_of_stacks(catalog, totals, options, name, description, kind));
  };
  for (const auto& [event, totals] : events) {
    if (event.empty()) {
      add(totals, "sampling_cpu_clock", "Sampled CPU time", Kind::kTime);
    } else if (event == kWallEvent) {
      add(totals, "sampling_wall_clock", "Sampled wall time", Kind::kTime);
    } else {
      const std::string name(event);
      add(totals, "sampling_" + name, "Sampled events of " + name, Kind::kCount);
    }
  }
  if (events.contains("") && !events.contains(kWallEvent)) {
    add(with_time_off_cpu(trace, events[""]), "sampling_wall_clock",
        "Sampled CPU time, and the rest of the wall time", Kind::kTime);
  }
  if (events.empty()) return graphs;
  CallGraphOptions flat = options;
  flat.shape = CallGraphOptions::Shape::kFlat;
  graphs.push_back(
      as_percentages(graph_of_stacks(catalog, events.begin()->second, flat, "sampling_percent",
                                     "Share of the thread's samples", Kind::kCount)));
  return graphs;
}

}  // namespace waveprof::analysis
