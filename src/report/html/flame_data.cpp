#include <map>

#include "analysis/digest/subjects.h"
#include "base/kernel_name.h"
#include "report/html/numbered_texts.h"
#include "report/html/page_data.h"

namespace waveprof::report {
namespace {

constexpr size_t kRoomForTextsBytes = 4'000'000;
constexpr size_t kLabelWidth = 80;

class FlameWriter {
 public:
  FlameWriter(JsonWriter& json, const model::Catalog& catalog) : json_(json), catalog_(catalog) {}

  void write_nodes(const analysis::FlameGraph& graph) {
    json_.array(graph.nodes, [this](const analysis::FlameNode& node) {
      const auto [function, is_new] = numbers_.try_emplace(node.frame, functions_.size());
      if (is_new) functions_.push_back(node.frame);
      json_.begin_array();
      json_.value(node.parent);
      json_.value(function->second);
      json_.value(node.samples);
      json_.value(node.own_samples);
      for (const analysis::SampledLine& line : node.lines) {
        json_.value(texts_.number(line.name));
        json_.value(line.samples);
      }
      json_.end_array();
    });
  }

  // Those of the nodes that were written.
  void write_functions() {
    json_.array(functions_, [this](model::FrameId id) {
      const model::Frame& frame = catalog_[id];
      json_.begin_array();
      json_.value(texts_.number(analysis::subject_of_function(catalog_, frame)));
      json_.value(texts_.number(shorten_name(catalog_[frame.function], kLabelWidth)));
      json_.value((frame.flags & model::Frame::kInterpreted) != 0);
      json_.end_array();
    });
  }

  void write_texts() const { texts_.write(json_, kRoomForTextsBytes); }

 private:
  JsonWriter& json_;
  const model::Catalog& catalog_;
  NumberedTexts texts_;
  std::map<model::FrameId, uint32_t> numbers_;
  std::vector<model::FrameId> functions_;
};

}  // namespace

void write_flame_graphs(JsonWriter& json, const analysis::Investigation& investigation) {
  FlameWriter writer(json, investigation.catalog);
  json.begin_object();
  json.key("graphs").objects(investigation.flame_graphs, [&](const analysis::FlameGraph& graph) {
    json.field("only_python", graph.only_python);
    json.field("only_steps", graph.only_steps);
    json.key("nodes");
    writer.write_nodes(graph);
  });
  json.key("functions");
  writer.write_functions();
  json.key("texts");
  writer.write_texts();
  json.end_object();
}

}  // namespace waveprof::report
