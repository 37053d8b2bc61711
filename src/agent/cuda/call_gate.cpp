#include "agent/cuda/call_gate.h"

#include <atomic>
#include <utility>

#include "agent/agent.h"

namespace waveprof::cuda {
namespace {

std::atomic<bool> is_up = false;
std::atomic<bool> is_closed = false;
std::atomic<int32_t> threads_inside = 0;
std::atomic<model::Time> last_arrival = 0;
std::atomic<uint32_t> session = 0;

struct Calls {
  uint32_t depth = 0;
  uint32_t session = 0;
  bool is_of_gatekeeper = false;
};
thread_local Calls own_calls;

// Null if this thread's calls are not counted.
Calls* counted_calls() {
  if (!is_up.load(std::memory_order_relaxed) || own_calls.is_of_gatekeeper) return nullptr;
  const uint32_t now = session;
  if (std::exchange(own_calls.session, now) != now) own_calls.depth = 0;
  return &own_calls;
}

}  // namespace

void put_up_gate() {
  is_up = true;
}

void enter_call() {
  Calls* calls = counted_calls();
  if (calls != nullptr && calls->depth++ == 0) ++threads_inside;
}

// A call that began before it was watched ends without having been counted.
void leave_call() {
  Calls* calls = counted_calls();
  if (calls == nullptr || calls->depth == 0) return;
  if (--calls->depth > 0) return;
  if (is_closed) last_arrival = agent::nanoseconds();
  --threads_inside;
  is_closed.wait(true);
}

ClosedGate::ClosedGate() {
  own_calls.is_of_gatekeeper = true;
  last_arrival = agent::nanoseconds();
  is_closed = true;
}

ClosedGate::~ClosedGate() {
  own_calls.is_of_gatekeeper = false;
  is_closed = false;
  is_closed.notify_all();
}

bool ClosedGate::is_nobody_inside() const {
  return threads_inside == 0;
}

uint64_t ClosedGate::quiet_ns() const {
  const model::Time last = last_arrival;
  return agent::nanoseconds() - last;
}

void forget_calls() {
  ++session;
  threads_inside = 0;
}

}  // namespace waveprof::cuda
