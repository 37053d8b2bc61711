#include "analysis/metrics/operators.h"

#include <algorithm>
#include <cmath>

#include "analysis/metrics/study.h"
#include "base/error.h"
#include "base/kernel_name.h"
#include "base/text.h"

namespace waveprof::metrics {
namespace {

constexpr size_t kDeepestPath = 200;

void add_to(OperatorNode& node, const OperatorNode& part) {
  node.least = node.dispatches == 0 ? part.least : std::min(node.least, part.least);
  node.greatest = std::max(node.greatest, part.greatest);
  node.dispatches += part.dispatches;
  node.total += part.total;
}

OperatorNode& child_of(OperatorNode& parent, std::string_view name, bool is_kernel) {
  for (OperatorNode& child : parent.children) {
    if (child.name == name && child.is_kernel == is_kernel) return child;
  }
  return parent.children.emplace_back(OperatorNode{std::string(name), is_kernel});
}

void sort_by_time(OperatorNode& node) {
  std::stable_sort(node.children.begin(), node.children.end(),
                   [](const OperatorNode& a, const OperatorNode& b) { return a.total > b.total; });
  for (OperatorNode& child : node.children) sort_by_time(child);
}

}  // namespace

OperatorNode operator_tree(const Study& study) {
  const formats::Dispatches& table = study.workload.dispatches;
  if (table.operator_paths.size() == 1) {
    fail("{} has no operators; profile it with --torch-trace or --triton-trace",
         study.workload.path);
  }
  const formats::Column* durations = table.find(formats::kDurationColumn);
  std::map<std::pair<uint32_t, uint32_t>, OperatorNode> leaves;  // by path and kernel
  for (const uint32_t row : study.rows) {
    const double time =
        durations == nullptr || std::isnan((*durations)[row]) ? 0 : (*durations)[row];
    add_to(leaves[{table.rows[row].operator_path, table.rows[row].kernel}],
           {"", true, 1, time, time, time});
  }
  OperatorNode root;
  for (const auto& [key, leaf] : leaves) {
    std::vector<std::string_view> names = split(table.operator_paths[key.first], "/");
    if (names.empty()) names = {"(outside any operator)"};
    names.resize(std::min(names.size(), kDeepestPath));
    OperatorNode* node = &root;
    add_to(root, leaf);
    for (const std::string_view name : names) {
      node = &child_of(*node, name, false);
      add_to(*node, leaf);
    }
    add_to(child_of(*node, readable_kernel_name(table.kernel_names[key.second]), true), leaf);
  }
  sort_by_time(root);
  return root;
}

}  // namespace waveprof::metrics
