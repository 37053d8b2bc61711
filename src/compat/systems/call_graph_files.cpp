#include "compat/systems/call_graph_files.h"

#include <sys/stat.h>

#include <algorithm>
#include <cctype>

#include "analysis/call_graph/gpu_counter_graphs.h"
#include "base/error.h"
#include "base/files.h"
#include "base/job.h"
#include "base/text.h"
#include "compat/systems/outputs.h"

namespace waveprof::compat {
namespace {

using analysis::CallGraph;
using analysis::Component;

// A counter's name holds colons, and may hold slashes.
std::string file_stem(std::string name) {
  name = replace_all(name, "::", "_");
  const auto is_odd = [](unsigned char c) { return std::isalnum(c) == 0 && c != '-'; };
  std::replace_if(name.begin(), name.end(), is_odd, '_');
  return name;
}

// The newest STEM.json or STEM-NUMBER.json under the input folder; in a job, that of this rank.
std::string earlier_file(const CallGraphOutputs::Earlier& earlier, const PathKeys& keys,
                         const std::string& stem) {
  const std::string folder = keys.expand(earlier.folder);
  const std::string wanted = "/" + keys.expand(earlier.prefix) + stem;
  if (!is_folder(folder)) return "";
  std::pair<std::pair<time_t, long>, std::string> newest;
  for (const std::string& path : list_files_under(folder)) {
    const size_t at = path.rfind(wanted);
    if (at == std::string::npos || !path.ends_with(".json")) continue;
    const std::string number =
        path.substr(at + wanted.size(), path.size() - at - wanted.size() - 5);
    const std::optional<int64_t> negated = parse_integer(number);
    const int rank = job_place().rank;
    struct stat status{};
    if ((number.empty() || (negated && (rank < 0 || -*negated == rank))) &&
        stat(path.c_str(), &status) == 0) {
      newest = std::max(newest, {{status.st_mtim.tv_sec, status.st_mtim.tv_nsec}, path});
    }
  }
  return newest.second;
}

report::NumberStyle style_of(const CallGraphOutputs& outputs, Component::Kind kind) {
  if (kind == Component::Kind::kTime) return outputs.times;
  if (kind == Component::Kind::kMemory) return outputs.memory;
  report::NumberStyle style = outputs.counts;
  if (kind == Component::Kind::kPercent) style.unit = "%";
  return style;
}

void write_graph(const CallGraphOutputs& outputs, const CallGraph& graph, const std::string& stem,
                 SystemsFiles& files) {
  const report::NumberStyle style = style_of(outputs, graph.kind);
  if (outputs.as_text || outputs.console != nullptr) {
    const std::string text = report::call_graph_text(graph, style, outputs.label_width);
    if (outputs.console != nullptr) fmt::print(outputs.console, "{}\n", text);
    if (outputs.as_text) write_file(files.path(stem + ".txt"), text);
    if (outputs.as_text) files.written(files.path(stem + ".txt"));
  }
  if (outputs.json.rows || outputs.json.tree) {
    report::write_call_graph_json(graph, style, outputs.json, files.path(stem + ".json"));
    files.written(files.path(stem + ".json"));
  }
}

void write_difference(const CallGraphOutputs& outputs, const CallGraph& graph,
                      const std::string& stem, SystemsFiles& files) {
  const std::string earlier = earlier_file(*outputs.compared_with, files.keys(), stem);
  if (earlier.empty()) return warn("there is no earlier {}.json to compare with", stem);
  const CallGraph before = report::read_call_graph_json(earlier, graph.name);
  write_graph(outputs, analysis::difference(graph, before), stem + ".diff", files);
}

void write_graphs(const CallGraphOutputs& outputs, const std::vector<CallGraph>& graphs,
                  SystemsFiles& files) {
  for (const CallGraph& graph : graphs) {
    const std::string stem = file_stem(graph.name);
    // The earlier file is read first, since this run's may replace it.
    if (outputs.compared_with) write_difference(outputs, graph, stem, files);
    write_graph(outputs, graph, stem, files);
  }
}

// As one text file, with a table for each.
void write_together(const CallGraphOutputs& outputs, const std::vector<CallGraph>& graphs,
                    const std::string& stem, SystemsFiles& files) {
  if (graphs.empty() || !outputs.as_text) return;
  std::vector<std::string> tables;
  tables.reserve(graphs.size());
  for (const CallGraph& graph : graphs)
    tables.push_back(report::call_graph_text(graph, outputs.counts, outputs.label_width));
  write_file(files.path(stem + ".txt"), join(tables, "\n"));
  files.written(files.path(stem + ".txt"));
}

struct Traffic {
  const NetworkQuantity& quantity;
  std::string graph_name;
};

// A graph for each CPU counter, and then one for each of `traffic`.
std::vector<CallGraph> counter_graphs(const CallGraphOutputs& outputs, const model::Trace& trace,
                                      std::vector<std::string> series,
                                      const std::vector<Traffic>& traffic) {
  size_t next = series.size();
  for (const Traffic& each : traffic) series.emplace_back(each.quantity.series);
  if (series.empty()) return {};
  std::vector<CallGraph> graphs = analysis::region_call_graphs(trace, {}, series, outputs.options);
  for (const Traffic& each : traffic) {
    graphs[next].name = each.graph_name;
    graphs[next++].description = each.quantity.description;
  }
  return graphs;
}

bool wants_network_stats(const CallGraphOutputs& outputs) {
  return std::ranges::count(outputs.components, "network_stats", &Component::name) > 0;
}

}  // namespace

std::vector<const Component*> find_components(const std::vector<std::string>& names,
                                              const std::string& where) {
  std::vector<std::string> known;
  for (const Component& component : analysis::components()) known.emplace_back(component.name);
  std::vector<const Component*> found;
  for (const std::string& name : names) {
    if (const Component* component = analysis::find_component(name)) {
      if (std::ranges::count(found, component) == 0) found.push_back(component);
    } else if (!name.starts_with("sampling_")) {
      const std::string guess = nearest(name, known);
      if (!guess.empty()) fail("{}: unknown component '{}'; did you mean {}?", where, name, guess);
      warn("{}: there is no component '{}'; 'waveprof avail -C' lists them", where, name);
    }
  }
  return found;
}

void add_readings(const CallGraphOutputs& outputs, launch::Plan& plan) {
  using Process = launch::SeriesPlan::Process;
  if (!outputs.wanted) return;
  launch::SeriesPlan& series = plan.series;
  series.counts_regions = true;
  if (wants_network_stats(outputs) && series.network_interface.empty())
    warn("network_stats stays at 0 until ROCPROFSYS_NETWORK_INTERFACE names an interface");
  for (const Component* component : outputs.components) {
    if (!component->quantity) continue;
    series.region_quantities.push_back(*component->quantity);
    if (component->quantity == model::HostQuantity::kThreadCpuTime) plan.sampling.off_cpu = true;
    if (outputs.may_add_process_series && series.process == Process::kOff)
      series.process = Process::kOn;
  }
}

void write_call_graphs(const CallGraphOutputs& outputs, const std::vector<std::string>& counters,
                       SystemsFiles& files) {
  const model::Trace& trace = files.store();
  write_graphs(outputs,
               analysis::region_call_graphs(trace, outputs.components, {}, outputs.options), files);
  write_graphs(outputs, analysis::sample_call_graphs(trace, outputs.options), files);

  std::vector<Traffic> events;
  events.reserve(outputs.network_events.size());
  for (const NetworkEvent& event : outputs.network_events)
    events.push_back({*event.quantity, "papi_" + event.name});
  const std::vector<CallGraph> counted = counter_graphs(outputs, trace, counters, events);
  write_graphs(outputs, counted, files);
  write_together(outputs, counted, "papi_array", files);

  if (!wants_network_stats(outputs)) return;
  std::vector<Traffic> traffic;
  for (const NetworkQuantity& quantity : kNetworkQuantities)
    traffic.push_back({quantity, quantity.series});
  write_together(outputs, counter_graphs(outputs, trace, {}, traffic), "network_stats", files);
}

void write_gpu_counter_graphs(const CallGraphOutputs& outputs, SystemsFiles& files) {
  write_graphs(outputs, analysis::gpu_counter_graphs(files.store(), outputs.options), files);
}

}  // namespace waveprof::compat
