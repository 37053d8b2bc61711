#include "base/files.h"
#include "base/json_writer.h"
#include "report/call_graph/call_graph_view.h"

namespace waveprof::report {
namespace {

using analysis::CallGraphRow;
using analysis::ProcessCalls;
using analysis::ThreadCalls;

class CallGraphJson {
 public:
  CallGraphJson(const analysis::CallGraph& graph, const NumberStyle& style, JsonWriter& json)
      : graph_(graph), style_(style), json_(json) {}

  void write(CallGraphJsonParts parts) {
    json_.begin_object();
    json_.key("timemory").begin_object();
    json_.key(graph_.name).begin_object();
    write_description();
    if (parts.rows) write_ranks();
    if (parts.tree) write_trees();
    json_.end_object();
    json_.end_object();
    json_.end_object();
  }

 private:
  void write_description() {
    json_.key("properties").begin_object();
    json_.field("id", graph_.name);
    json_.key("ids").begin_array();
    json_.value(graph_.name);
    json_.end_array();
    json_.end_object();
    json_.field("type", graph_.name);
    json_.field("description", graph_.description);
    json_.field("unit_value", style_.unit_size);
    json_.field("unit_repr", style_.unit);
    json_.field("num_ranks", graph_.processes.size());
  }

  // An entry is in nanoseconds or bytes; its repr members and the statistics are in the unit.
  void write_measurement(const CallGraphRow& row, double value) {
    const double unit = style_.unit_size;
    json_.key("entry").begin_object();
    json_.field("laps", row.values.calls);
    json_.field("value", value);
    json_.field("accum", value);
    json_.field("repr_data", value / unit);
    json_.field("repr_display", value / unit);
    json_.end_object();
    json_.key("stats").begin_object();
    json_.field("sum", value / unit);
    json_.field("count", row.values.calls);
    json_.field("min", row.values.min / unit);
    json_.field("max", row.values.max / unit);
    json_.field("sqr", row.values.squares / unit / unit);
    json_.field("mean", row.values.mean() / unit);
    json_.field("stddev", row.values.deviation() / unit);
    json_.end_object();
  }

  static uint64_t hash_of(const CallGraphRow& row) { return std::hash<std::string>()(row.name); }

  void write_ranks() {
    json_.key("ranks").begin_array();
    for (const ProcessCalls& process : graph_.processes) {
      json_.begin_object();
      json_.field("rank", std::max(process.rank, 0));
      json_.field("pid", process.pid);
      size_t row_count = 0;
      json_.key("graph").begin_array();
      for (const ThreadCalls& thread : process.threads) {
        for (const CallGraphRow& row : thread.rows) {
          json_.begin_object();
          json_.field("hash", hash_of(row));
          json_.field("prefix", call_graph_label(graph_, process, thread, row));
          json_.field("depth", row.depth);
          write_measurement(row, row.total);
          json_.end_object();
          ++row_count;
        }
      }
      json_.end_array();
      json_.field("graph_size", row_count);
      json_.end_object();
    }
    json_.end_array();
  }

  void write_node(const ProcessCalls& process, const ThreadCalls& thread, const CallGraphRow& row) {
    json_.key("node").begin_object();
    json_.field("hash", hash_of(row));
    json_.field("prefix", row.name);
    for (const auto& [key, number] : {std::pair("tid", thread.number), {"pid", process.pid}}) {
      json_.key(key).begin_array();
      json_.value(number);
      json_.end_array();
    }
    json_.field("depth", row.depth);
    json_.field("is_dummy", false);
    for (const auto& [key, value] : {std::pair("inclusive", row.total), {"exclusive", row.self}}) {
      json_.key(key).begin_object();
      write_measurement(row, value);
      json_.end_object();
    }
    json_.end_object();
  }

  void write_trees() {
    json_.key("graph").begin_array();
    for (const ProcessCalls& process : graph_.processes) {
      json_.begin_array();
      for (const ThreadCalls& thread : process.threads) {
        for (const CallGraphRow& row : thread.rows) {
          close_nodes_to(row.depth);
          json_.begin_object();
          write_node(process, thread, row);
          json_.key("children").begin_array();
          ++open_nodes_;
        }
      }
      close_nodes_to(0);
      json_.end_array();
    }
    json_.end_array();
  }

  void close_nodes_to(uint32_t depth) {
    for (; open_nodes_ > depth; --open_nodes_) {
      json_.end_array();
      json_.end_object();
    }
  }

  const analysis::CallGraph& graph_;
  const NumberStyle& style_;
  JsonWriter& json_;
  uint32_t open_nodes_ = 0;
};

}  // namespace

void write_call_graph_json(const analysis::CallGraph& graph, const NumberStyle& style,
                           CallGraphJsonParts parts, const std::string& path) {
  OutputFile file(path);
  JsonWriter json([&file](std::string_view piece) { file.write(piece); });
  CallGraphJson(graph, style, json).write(parts);
  file.commit();
}

}  // namespace waveprof::report
