#include "compat/systems/call_graph_files.h"

#include <sys/stat.h>

#include <algorithm>
#include <cctype>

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
  std::vector<CallGraph> graphs =
      analysis::region_call_graphs(files.store(), outputs.components, counters, outputs.options);
  for (CallGraph& sampled : analysis::sample_call_graphs(files.store(), outputs.options)) {
    graphs.push_back(std::move(sampled));
  }
  for (const CallGraph& graph : graphs) {
    const std::string stem = file_stem(graph.name);
    // The earlier file is read first, since this run's may replace it.
    if (outputs.compared_with) write_difference(outputs, graph, stem, files);
    write_graph(outputs, graph, stem, files);
  }
}

}  // namespace waveprof::compat
