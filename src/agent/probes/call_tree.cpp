#include "agent/probes/call_tree.h"

#include <atomic>

namespace waveprof::agent::probes {

void CallTree::Totals::add(uint64_t duration) {
  if (calls == 0 || duration < min_ticks) min_ticks = duration;
  if (duration > max_ticks) max_ticks = duration;
  ticks += duration;
  squared_ticks += static_cast<unsigned __int128>(duration) * duration;
  ++calls;
}

uint32_t CallTree::find_or_add(uint32_t parent, model::StringId name) {
  const uint64_t key = uint64_t{parent} << 32 | static_cast<uint32_t>(name);
  uint32_t& bucket = buckets_[key * 0x9e3779b97f4a7c15 >> (64 - kBucketBits)];
  for (uint32_t index = bucket; index != 0; index = nodes_[index].next_in_bucket) {
    if (nodes_[index].parent == parent && nodes_[index].name == name) return index;
  }
  if (parent != 0 && (count_ >= kMaxPathNodes || nodes_[parent].depth == kMaxDepth)) return 0;
  if (count_ == kMaxNodes) return kOverflow;
  const uint32_t index = count_;
  Node& node = nodes_[index];
  node.parent = parent;
  node.name = name;
  node.next_in_bucket = bucket;
  node.depth = nodes_[parent].depth + 1;
  std::atomic_ref(count_).store(index + 1, std::memory_order_release);
  return bucket = index;
}

uint32_t CallTree::enter(uint32_t parent, model::StringId name, uint64_t now) {
  uint32_t index = find_or_add(parent, name);
  if (index == 0) {
    ++flattened_calls_;
    index = find_or_add(0, name);
  }
  nodes_[index].open_since = now;
  ++nodes_[index].open_calls;
  return index;
}

bool CallTree::leave(uint32_t index, uint64_t duration, uint64_t now) {
  Node& node = nodes_[index];
  if (node.open_calls == 0) return false;  // finish_all() has counted it
  --node.open_calls;
  node.totals.add(duration);
  return now > flush_at_;
}

}  // namespace waveprof::agent::probes
