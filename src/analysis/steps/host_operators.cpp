#include "analysis/steps/host_operators.h"

#include <algorithm>

#include "model/by_id.h"

namespace waveprof::analysis {

// A node of the backward pass has the number of the operator that made it. Views are not recorded,
// so their nodes go to the last number before theirs.
void HostOperators::link_to_forward_pass(model::Span& span) {
  constexpr size_t kMostKept = 1 << 18;
  const std::pair key(labels_.catalog()[span.thread].process, span.value);
  if ((span.flags & model::Span::kBackward) == 0) {
    if (model::is_set(span.site)) forward_sites_[key] = span.site;
    if (forward_sites_.size() > kMostKept) forward_sites_.erase(forward_sites_.begin());
  } else if (auto later = forward_sites_.upper_bound(key); later != forward_sites_.begin()) {
    if ((--later)->first.first == key.first) span.site = later->second;
  }
}

std::span<const HostOperators::Call> HostOperators::add(model::Span span) {
  if (span.value != 0) link_to_forward_pass(span);
  // An operator around more than this has no model, so they need not wait for it.
  constexpr size_t kMostUnsettled = 4096;
  std::vector<Call>& calls = model::at_id(unsettled_, span.thread);
  auto inside = calls.end();
  while (inside != calls.begin() && (inside - 1)->span.depth > span.depth) --inside;
  const bool is_modelled = labels_.is_modelled(span.name);
  const auto has_model = [](const Call& call) { return call.is_modelled; };
  if (is_modelled || std::none_of(inside, calls.end(), has_model)) {
    if (!model::is_set(span.site) && inside != calls.end()) span.site = inside->span.site;
    calls.erase(inside, calls.end());
    calls.push_back({span, is_modelled});
  } else {
    for (auto call = inside; call != calls.end(); ++call) {
      if (!model::is_set(call->span.site)) call->span.site = span.site;
      call->span.flags |= span.flags & model::Span::kBackward;
      call->span.depth = span.depth;
    }
    calls.erase(std::remove_if(inside, calls.end(), std::not_fn(has_model)), calls.end());
  }
  settled_.clear();
  if (span.depth == 0 || calls.size() > kMostUnsettled) settled_.swap(calls);
  return settled_;
}

}  // namespace waveprof::analysis
