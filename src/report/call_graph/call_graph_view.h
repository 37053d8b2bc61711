// Call graphs as the text and JSON files of rocprofiler-systems.
#pragma once

#include <string>

#include "analysis/call_graph/call_graph.h"

namespace waveprof::report {

struct NumberStyle {
  std::string unit;
  double unit_size = 1;  // in nanoseconds or bytes
  int precision = 0;
  int width = 0;
  bool scientific = false;
};

// "|00>>> |_child", with the rank or process in front when there are several.
std::string call_graph_label(const analysis::CallGraph& graph,
                             const analysis::ProcessCalls& process,
                             const analysis::ThreadCalls& thread,
                             const analysis::CallGraphRow& row);

// `label_width` is a limit; 0 means none.
std::string call_graph_text(const analysis::CallGraph& graph, const NumberStyle& style,
                            size_t label_width);

struct CallGraphJsonParts {
  bool rows = true;
  bool tree = true;
};
void write_call_graph_json(const analysis::CallGraph& graph, const NumberStyle& style,
                           CallGraphJsonParts parts, const std::string& path);
// The names, depths and totals of a file that write_call_graph_json() or timemory wrote.
analysis::CallGraph read_call_graph_json(const std::string& path, const std::string& name);

}  // namespace waveprof::report
