#include <map>

#include "analysis/call_graph/call_graph.h"

namespace waveprof::analysis {
namespace {

// Gives the same number to the same path in two call graphs.
class PathNumbers {
 public:
  template <class AnyGraph, class Visit>
  void for_each_row(AnyGraph& graph, const Visit& visit) {
    for (size_t process = 0; process < graph.processes.size(); ++process) {
      for (auto& thread : graph.processes[process].threads) {
        std::vector<size_t> path{
            number(0, std::to_string(process) + "/" + std::to_string(thread.number))};
        for (auto& row : thread.rows) {
          path.resize(std::min<size_t>(path.size(), row.depth + size_t{1}));
          path.push_back(number(path.back(), row.name));
          visit(path.back(), row);
        }
      }
    }
  }

 private:
  size_t number(size_t parent, const std::string& name) {
    return numbers_.try_emplace({parent, name}, numbers_.size() + 1).first->second;
  }

  std::map<std::pair<size_t, std::string>, size_t> numbers_;
};

}  // namespace

CallGraph difference(CallGraph later, const CallGraph& earlier) {
  PathNumbers paths;
  std::map<size_t, const CallGraphRow*> before;
  paths.for_each_row(earlier, [&](size_t path, const CallGraphRow& row) { before[path] = &row; });
  paths.for_each_row(later, [&](size_t path, CallGraphRow& row) {
    if (const auto found = before.find(path); found != before.end()) {
      row.total -= found->second->total;
    }
    row.self = row.total;
    const uint64_t calls = std::max<uint64_t>(row.values.calls, 1);
    row.values = Values::of(row.total / calls, calls);
  });
  later.description += ": the change from an earlier run";
  return later;
}

}  // namespace waveprof::analysis
