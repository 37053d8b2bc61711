#include "analysis/call_graph/gpu_counter_graphs.h"

#include <fmt/core.h>

#include <map>

#include "analysis/call_graph/call_forest.h"

namespace waveprof::analysis {

std::vector<CallGraph> gpu_counter_graphs(const model::Trace& trace,
                                          const CallGraphOptions& options) {
  const model::Catalog& catalog = trace.catalog;
  // By GPU and dispatch, the sums over the hardware's instances.
  std::map<std::pair<model::DeviceId, uint64_t>, std::map<std::string_view, double>> sums;
  for (const model::CounterValue& row : trace.counter_values)
    sums[{row.device, row.dispatch}][catalog[catalog[row.counter].name]] += row.value;

  std::map<std::string, CallForest> forests;
  for (const model::Kernel& kernel : trace.kernels) {
    const auto counted = sums.find({kernel.device, kernel.dispatch});
    if (counted == sums.end()) continue;
    for (const auto& [counter, sum] : counted->second) {
      const std::string name =
          fmt::format("rocprof-device-{}-{}", catalog[kernel.device].index, counter);
      CallForest& forest = forests.try_emplace(name, catalog, options).first->second;
      Values value;
      value.add(sum);
      forest.add(forest.call(forest.root(kernel.thread), catalog[kernel.name]), value);
    }
  }
  std::vector<CallGraph> graphs;
  graphs.reserve(forests.size());
  for (const auto& [name, forest] : forests)
    graphs.push_back(forest.graph(name, "A GPU counter, by kernel", Component::Kind::kCount));
  return graphs;
}

}  // namespace waveprof::analysis
