#pragma once

#include <vector>

#include "analysis/operators/labels.h"

namespace waveprof::analysis {

// Without a GPU, the work is the operators' calls themselves. This picks those that count: the
// outermost that have a model, and the outermost of the rest.
class HostOperators {
 public:
  struct Call {
    model::Span span;
    bool is_modelled = false;
  };

  explicit HostOperators(Labels& labels) : labels_(labels) {}

  // A thread's spans must come as they end. Gives the calls that are now known to count, which
  // last until the next add().
  std::span<const Call> add(model::Span span);

 private:
  void link_to_forward_pass(model::Span& span);

  Labels& labels_;
  // The sites of the latest forward operators, by their process and sequence number.
  std::map<std::pair<model::ProcessId, uint64_t>, model::StringId> forward_sites_;
  std::vector<std::vector<Call>> unsettled_;  // by thread
  std::vector<Call> settled_;
};

}  // namespace waveprof::analysis
