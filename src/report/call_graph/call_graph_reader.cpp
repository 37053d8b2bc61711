#include <simdjson.h>

#include "base/error.h"
#include "base/text.h"
#include "formats/io/input_file.h"
#include "report/call_graph/call_graph_view.h"

namespace waveprof::report {
namespace {

// From a label such as "|1|03>>>   |_name".
void add_row(analysis::ProcessCalls& process, std::string_view label, uint32_t depth,
             double total) {
  const size_t arrows = label.find(">>> ");
  const std::string_view place = label.substr(0, arrows);
  const uint32_t thread = parse_unsigned(place.substr(place.rfind('|') + 1)).value_or(0);
  if (arrows != std::string_view::npos) label.remove_prefix(arrows + 4);
  if (depth > 0 && label.find("|_") != std::string_view::npos) {
    label.remove_prefix(label.find("|_") + 2);
  }
  if (process.threads.empty() || process.threads.back().number != thread) {
    process.threads.push_back({thread});
  }
  process.threads.back().rows.push_back(
      {.name = std::string(label), .depth = depth, .total = total});
}

}  // namespace

analysis::CallGraph read_call_graph_json(const std::string& path, const std::string& name) {
  analysis::CallGraph graph{name};
  try {
    simdjson::dom::parser parser;
    const simdjson::dom::element root = parser.parse(formats::read_input(path));
    for (const simdjson::dom::element rank : root["timemory"][name]["ranks"]) {
      analysis::ProcessCalls& process = graph.processes.emplace_back();
      for (const simdjson::dom::element row : rank["graph"]) {
        add_row(process, row["prefix"], uint64_t{row["depth"]}, double{row["entry"]["accum"]});
      }
    }
  } catch (const simdjson::simdjson_error& error) {
    fail("{} holds no call graph of {}: {}", path, name, error.what());
  }
  return graph;
}

}  // namespace waveprof::report
