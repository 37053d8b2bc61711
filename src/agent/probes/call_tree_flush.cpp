// The half of CallTree that may use the C library and floating point.
#include <sys/mman.h>

#include <algorithm>
#include <new>
#include <utility>

#include "agent/agent.h"
#include "agent/guards.h"
#include "agent/probes/call_tree.h"

namespace waveprof::agent::probes {
namespace {

// About a third of a second at first, and a minute at most.
constexpr uint64_t kFirstFlushTicks = uint64_t{1} << 30;
constexpr uint64_t kLongestFlushTicks = uint64_t{1} << 37;

constinit Mutex trees_mutex;
constinit CallTree* trees = nullptr;
constinit capture::ClockPair first_reading{};

double nanoseconds_per_tick() {
  const capture::ClockPair now = capture::read_clock_pair(switches.use_counter);
  return static_cast<double>(now.nanoseconds - first_reading.nanoseconds) /
         static_cast<double>(now.ticks - first_reading.ticks);
}

}  // namespace

void start_tick_rate() {
  first_reading = capture::read_clock_pair(switches.use_counter);
}

uint64_t to_nanoseconds(uint64_t ticks) {
  return static_cast<double>(ticks) * nanoseconds_per_tick();
}

CallTree* CallTree::create() {
  void* memory = mmap(nullptr, sizeof(CallTree), PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (memory == MAP_FAILED) return nullptr;
  madvise(memory, sizeof(CallTree), MADV_NOHUGEPAGE);
  auto* tree = new (memory) CallTree;
  tree->thread_ = this_thread();
  tree->flush_interval_ = kFirstFlushTicks;
  tree->flush_at_ = ticks() + kFirstFlushTicks;
  const CriticalSection lock(trees_mutex);
  tree->next_ = std::exchange(trees, tree);
  return tree;
}

void CallTree::destroy() {
  const CriticalSection lock(trees_mutex);
  write_totals();
  CallTree** link = &trees;
  while (*link != this) link = &(*link)->next_;
  *link = next_;
  munmap(this, sizeof *this);
}

void CallTree::flush() {
  const CriticalSection lock(trees_mutex);
  write_totals();
  flush_interval_ = std::min(2 * flush_interval_, kLongestFlushTicks);
  flush_at_ = ticks() + flush_interval_;
}

model::ScopeId CallTree::scope_of(uint32_t index) {
  Node& node = nodes_[index];
  if (!model::is_set(node.scope)) {
    node.scope =
        define(model::Scope{nodes_[node.parent].scope, node.name, model::Domain::kFunction});
  }
  return node.scope;
}

void CallTree::write_totals() {
  const double rate = nanoseconds_per_tick();
  const auto convert = [rate](uint64_t ticks) { return static_cast<uint64_t>(ticks * rate); };
  const uint32_t count = std::atomic_ref(count_).load(std::memory_order_acquire);
  for (uint32_t index = kOverflow + 1; index < count; ++index) {
    const model::ScopeId scope = scope_of(index);  // parents come first
    if (nodes_[index].totals.calls == 0) continue;
    const Totals totals = std::exchange(nodes_[index].totals, {});
    emit(model::CallTotal{.calls = totals.calls,
                          .total_ns = convert(totals.ticks),
                          .min_ns = convert(totals.min_ticks),
                          .max_ns = convert(totals.max_ticks),
                          .squared_ns = static_cast<double>(totals.squared_ticks) * rate * rate,
                          .thread = thread_,
                          .scope = scope});
  }
  if (flattened_calls_ > 0) count_loss("calls_without_path", std::exchange(flattened_calls_, 0));
  if (const uint64_t lost = std::exchange(nodes_[kOverflow].totals, {}).calls) {
    count_loss("calls_without_memory", lost);
  }
}

void CallTree::finish_all() {
  const CriticalSection lock(trees_mutex);
  for (CallTree* tree = trees; tree != nullptr; tree = tree->next_) {
    for (uint32_t index = kOverflow; index < tree->count_; ++index) {
      Node& node = tree->nodes_[index];
      const uint64_t since = node.open_since;
      for (uint32_t open = std::exchange(node.open_calls, 0); open > 0; --open) {
        node.totals.add(ticks() - since);
      }
    }
    tree->write_totals();
  }
}

void CallTree::forget_all() {
  trees_mutex.reset_after_fork();
  while (trees != nullptr) munmap(std::exchange(trees, trees->next_), sizeof(CallTree));
}

}  // namespace waveprof::agent::probes
