#include "analysis/summary/sampled_functions.h"

#include <fmt/core.h>

#include <map>

#include "analysis/call_tree.h"
#include "analysis/user_code.h"
#include "base/files.h"
#include "model/by_id.h"

namespace waveprof::analysis {
namespace {

// Gives each function a label of the call tree, and keeps what is known of it.
class Functions {
 public:
  explicit Functions(const model::Catalog& catalog) : catalog_(catalog) {}

  CallTree::Label label_of(const model::Frame& frame) {
    // A Python function is known by its file too: every model has a `forward`.
    const model::StringId file = is_managed(frame) ? frame.file : model::StringId{};
    const auto [entry, is_new] = labels_.try_emplace({frame.function, file}, rows_.size());
    if (is_new) rows_.push_back({frame.function, file, frame.flags});
    model::StringId& module = rows_[entry->second].module;
    if (catalog_[frame.module] > catalog_[module]) module = frame.module;
    return entry->second;
  }

  void add_own_samples(CallTree::Label label, const model::Frame& frame, uint64_t samples) {
    rows_[label].self += samples;
    if (frame.line != 0) rows_[label].lines[{frame.file, frame.line}] += samples;
  }

  void add_total_samples(CallTree::Label label, uint64_t samples) { rows_[label].total += samples; }

  std::vector<SampledFunction> finish() const {
    std::vector<SampledFunction> functions;
    for (const Row& row : rows_) {
      SampledFunction& function = functions.emplace_back();
      function.name = catalog_[row.name];
      function.is_generated = (row.flags & model::Frame::kGenerated) != 0;
      function.is_python = is_set(row.file) && !function.is_generated;
      function.module =
          is_set(row.file) ? std::string(catalog_[row.file]) : file_name(catalog_[row.module]);
      function.self_samples = row.self;
      function.total_samples = row.total;
      for (const auto& [at, samples] : row.lines) {
        function.lines.push_back({fmt::format("{}:{}", catalog_[at.first], at.second), samples});
      }
    }
    return functions;
  }

 private:
  struct Row {
    model::StringId name{};
    model::StringId file{};
    uint32_t flags = 0;
    model::StringId module{};
    uint64_t self = 0;
    uint64_t total = 0;
    std::map<std::pair<model::StringId, uint32_t>, uint64_t> lines;  // by file and line
  };

  const model::Catalog& catalog_;
  std::map<std::pair<model::StringId, model::StringId>, CallTree::Label> labels_;
  std::vector<Row> rows_;
};

}  // namespace

std::vector<SampledFunction> sampled_functions(const model::Catalog& catalog,
                                               std::span<const uint64_t> samples) {
  Functions functions(catalog);
  const auto label_of = [&](const model::Stack& stack) {
    return functions.label_of(catalog[stack.frame]);
  };
  CallTree tree;
  std::vector<uint64_t> of_node;
  for (uint32_t id = 1; id < samples.size(); ++id) {
    if (samples[id] == 0) continue;
    const model::StackId stack{id};
    const CallTree::Node node = tree.node_of(catalog, stack, CallTree::kRoot, label_of);
    model::at_id(of_node, node) += samples[id];
    functions.add_own_samples(tree.label(node), catalog[catalog[stack].frame], samples[id]);
  }
  tree.add_up(of_node);
  const std::vector<bool> is_recursive = tree.recursive_nodes();
  for (CallTree::Node node = 1; node < tree.size(); ++node) {
    if (!is_recursive[node]) functions.add_total_samples(tree.label(node), of_node[node]);
  }
  return functions.finish();
}

}  // namespace waveprof::analysis
