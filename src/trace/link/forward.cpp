#include "trace/link/forward.h"

#include <map>

#include "base/text.h"

namespace waveprof::trace {
namespace {

// What an operator and its node have in common: "aten::_log_softmax" and "LogSoftmaxBackward0" both
// give "logsoftmax".
std::string stem_of(std::string_view name) {
  name.remove_prefix(name.find_last_of(": ") + 1);
  return to_lower(replace_all(name.substr(0, name.rfind("Backward")), "_", ""));
}

class ForwardLinker {
 public:
  ForwardLinker(const Store& store, const Autograd& autograd, std::span<SpanLinks> links)
      : store_(store), autograd_(autograd), links_(links), is_node_(links.size()) {}

  void add(SpanId id) {
    const Span& span = store_[id];
    SpanLinks& links = links_[index_of(id)];
    const SpanLinks& outer = links_[index_of(links.op)];
    links.forward = outer.forward;
    links.forward_is_inferred = outer.forward_is_inferred;
    if (span.domain != Domain::kOperator) return;
    is_node_[index_of(id)] = is_backward_node(store_.catalog, span);
    // The engine's call of a node has the node itself right inside it.
    if (is_node_[index_of(links.op)] && stem(span) == stem(store_[links.op])) return;
    is_node_[index_of(id)] ? link_node(span, links) : remember(span, id, links);
  }

 private:
  using Key = std::pair<ThreadId, uint64_t>;  // with a sequence number, or a stem

  uint64_t stem(const Span& span) {
    const auto [known, is_new] = stem_of_name_.try_emplace(span.name);
    if (is_new) {
      known->second =
          stems_.try_emplace(stem_of(store_.catalog[span.name]), stems_.size()).first->second;
    }
    return known->second;
  }

  void remember(const Span& span, SpanId id, const SpanLinks& links) {
    // Operators that make no node show the next number too, so the last one with it made the node.
    if (span.value != 0) by_number_[{span.thread, span.value}] = id;
    // An operator may call another of its name, which autograd does not see.
    const bool is_repeat = is_set(links.op) && stem(store_[links.op]) == stem(span);
    if (!is_repeat && !is_in_node(links)) by_stem_[{span.thread, stem(span)}].push_back(id);
  }

  bool is_in_node(const SpanLinks& links) const {
    return is_set(links.forward) || is_node_[index_of(links.op)];
  }

  void link_node(const Span& node, SpanLinks& links) {
    const ThreadId waiter = autograd_.waiter_for(node.thread, node.start);
    const ThreadId caller = is_set(waiter) ? waiter : node.thread;
    links.forward = node.value != 0 ? find_by_number(node, caller) : find_by_name(node, caller);
    links.forward_is_inferred = node.value == 0 && is_set(links.forward);
  }

  // Each thread counts for itself, and with checkpointing autograd's runs forward passes too.
  SpanId find_by_number(const Span& node, ThreadId caller) const {
    SpanId latest{};
    for (const ThreadId thread : {caller, node.thread}) {
      const auto found = by_number_.find({thread, node.value});
      if (found == by_number_.end()) continue;
      if (!is_set(latest) || store_[found->second].start > store_[latest].start)
        latest = found->second;
    }
    return latest;
  }

  // The engine runs the nodes in the opposite order of their operators.
  SpanId find_by_name(const Span& node, ThreadId caller) {
    std::vector<SpanId>& candidates = by_stem_[{caller, stem(node)}];
    if (candidates.empty()) return {};
    const SpanId found = candidates.back();
    candidates.pop_back();
    return found;
  }

  const Store& store_;
  const Autograd& autograd_;
  std::span<SpanLinks> links_;
  std::vector<bool> is_node_;
  std::map<Key, SpanId> by_number_;
  std::map<Key, std::vector<SpanId>> by_stem_;
  std::unordered_map<StringId, uint64_t> stem_of_name_;
  std::map<std::string, uint64_t> stems_;
};

}  // namespace

void link_forward_operators(const Store& store, const Autograd& autograd,
                            std::span<const SpanId> order, std::span<SpanLinks> links) {
  ForwardLinker linker(store, autograd, links);
  for (const SpanId id : order) linker.add(id);
}

}  // namespace waveprof::trace
