#include "agent/gpu/waits.h"

#include <mutex>
#include <unordered_map>

#include "agent/agent.h"

namespace waveprof::agent {
namespace {

// Events that are destroyed unseen must not make us grow for ever.
constexpr size_t kMostEvents = 1 << 18;

struct Record {
  uint64_t correlation;
  model::StreamId stream;
};

struct Events {
  std::mutex mutex;
  std::unordered_map<const void*, Record> records;
};

// Never destroyed: programs wait for events while they exit.
Events& events() {
  static auto* const instance = new Events;
  return *instance;
}

}  // namespace

void note_event(const void* event, uint64_t correlation, model::StreamId stream) {
  const std::lock_guard lock(events().mutex);
  if (events().records.size() == kMostEvents) events().records.clear();
  events().records[event] = {correlation, stream};
}

void forget_event(const void* event) {
  const std::lock_guard lock(events().mutex);
  events().records.erase(event);
}

void emit_wait(model::Wait wait, const void* event) {
  using Kind = model::Wait::Kind;
  if (wait.kind == Kind::kHostForEvent || wait.kind == Kind::kStreamForEvent) {
    const std::lock_guard lock(events().mutex);
    const auto found = events().records.find(event);
    if (found == events().records.end() || !is_set(found->second.stream)) return;
    wait.event_correlation = found->second.correlation;
    wait.event_stream = found->second.stream;
  }
  const bool needs_stream = wait.kind == Kind::kHostForStream || wait.kind == Kind::kStreamForEvent;
  if (needs_stream && !is_set(wait.stream)) return;
  wait.start = wait.end = nanoseconds();
  emit(wait);
}

}  // namespace waveprof::agent
