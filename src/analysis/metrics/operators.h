// The framework operators that launched a study's selected dispatches, as a tree.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

namespace waveprof::metrics {

struct Study;

// An operator includes those that it calls. Times are its kernels', in nanoseconds.
struct OperatorNode {
  std::string name;
  bool is_kernel = false;  // a leaf
  size_t dispatches = 0;
  double total = 0;
  double least = 0;
  double greatest = 0;
  std::vector<OperatorNode> children;  // longest first
};

// The root has no name. A workload without operators is an Error.
OperatorNode operator_tree(const Study& study);

}  // namespace waveprof::metrics
