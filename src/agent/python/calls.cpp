#include "agent/python/calls.h"

#include <pthread.h>

#include <utility>

#include "agent/stream.h"

namespace waveprof::agent::python {
namespace {

WAVEPROF_THREAD_LOCAL Stream stream{model::Domain::kPython};
WAVEPROF_THREAD_LOCAL OpenCalls* own_calls = nullptr;
constinit std::atomic<int> threads_with_calls = 0;

// Unlike a thread_local object, this outlives exit(), during which Python code can still run.
const pthread_key_t release_key = [] {
  pthread_key_t key{};
  pthread_key_create(&key, [](void* /*unused*/) {
    own_calls->leave_all();
    delete std::exchange(own_calls, nullptr);
  });
  return key;
}();

}  // namespace

OpenCalls& OpenCalls::of_this_thread() {
  if (own_calls == nullptr) [[unlikely]] {
    own_calls = new OpenCalls;
    pthread_setspecific(release_key, own_calls);
  }
  return *own_calls;
}

bool OpenCalls::any_on_any_thread() {
  return threads_with_calls > 0;
}

void OpenCalls::enter(const void* key, const Verdict& verdict) {
  if (empty()) ++threads_with_calls;
  Call& call = calls_.emplace_back(Call{key, Kind::kUnrecorded, verdict.name, verdict.details});
  if (verdict.action == Action::kSkipWithCallees) {
    call.kind = Kind::kMuting;
    ++muted_;
  } else if (verdict.action == Action::kSkip || muted_ > 0 || !collecting()) {
    return;
  } else if (model::is_set(verdict.details)) {
    call.kind = Kind::kWithDetails;
    call.start = ticks();
    ++depth_with_details_;
  } else {
    call.kind = Kind::kInStream;
    stream.enter(verdict.name, ticks());
  }
}

void OpenCalls::leave(const void* key) {
  for (size_t count = calls_.size(); count-- > 0;) {
    if (calls_[count].key == key) return leave_to(count);
  }
}

void OpenCalls::leave_to(size_t count) {
  if (count == 0 && !empty()) --threads_with_calls;
  for (; calls_.size() > count; calls_.pop_back()) {
    const Call& call = calls_.back();
    if (call.kind == Kind::kInStream) stream.leave_to(stream.depth() - 1, ticks());
    if (call.kind == Kind::kMuting) --muted_;
    if (call.kind != Kind::kWithDetails) continue;
    emit(model::Span{.start = call.start,
                     .end = ticks(),
                     .name = call.name,
                     .domain = model::Domain::kPython,
                     .details = call.details,
                     .depth = --depth_with_details_},
         Clock::kTicks);
  }
}

}  // namespace waveprof::agent::python
