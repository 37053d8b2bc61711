#pragma once

#include <unistd.h>

#include <algorithm>

#include "simulator.h"

namespace simulated {

// The correlation id of the traced call that this thread is in.
inline thread_local uint64_t current_call = 0;
inline std::atomic<uint64_t> correlations = 0;

// Work that no traced call surrounds gets a correlation id of its own.
inline uint64_t correlation_of_work() {
  return current_call != 0 ? current_call : ++correlations;
}

// One event, for the contexts that were active as it began.
class Event {
 public:
  Event(Kind kind, uint64_t correlation)
      : record_{.thread_id = static_cast<uint64_t>(gettid()), .kind = kind} {
    record_.correlation_id = {correlation, 0, correlation == current_call ? 0 : current_call};
    for (Context& context : contexts()) {
      if (context.active && context.subscriptions.contains(kind)) listeners_.push_back({&context});
    }
  }

  bool has_listeners() const { return !listeners_.empty(); }

  // Returns whether anybody wanted to hear of it.
  // It goes to those who asked for `asked_for`, if that is given.
  bool tell(int32_t operation, Phase phase, void* payload, int32_t asked_for = -1) {
    bool was_told = false;
    for (Listener& listener : listeners_) {
      const Subscription& subscription = listener.context->subscriptions.at(record_.kind);
      if (!subscription.has(asked_for >= 0 ? asked_for : operation)) continue;
      CallbackRecord record = record_;
      record.context_id = listener.context->handle;
      record.operation = operation;
      record.phase = phase;
      record.payload = payload;
      subscription.callback(record, &listener.call_data, subscription.data);
      was_told = true;
    }
    return was_told;
  }

 private:
  struct Listener {
    Context* context;
    uint64_t call_data = 0;
  };
  CallbackRecord record_;
  std::vector<Listener> listeners_;
};

}  // namespace simulated
