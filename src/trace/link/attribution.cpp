#include "trace/link/attribution.h"

#include <algorithm>
#include <tuple>

#include "formats/process_trace.h"

namespace waveprof::trace {
namespace {

// Profilers align the two clocks to some microseconds.
constexpr uint64_t kClockToleranceNs = 100'000;
// A request's place among the memory events, plus this, serves as its correlation id.
constexpr uint64_t kFirstRequest = ~uint64_t{0} << 40;

}  // namespace

void Attribution::add_requests(std::span<MemoryEvent> events,
                               std::span<const uint32_t> order_of_time) {
  using enum MemoryEvent::Action;
  if (events.empty()) return;
  memory_events_ = events;
  const StringId name = catalog_.intern("request for memory");
  for (const uint32_t i : order_of_time) {
    const MemoryEvent& event = events[i];
    if (event.action == kFree || event.action == kDriverFree || event.action == kIdentify) continue;
    add_launch({.start = event.time,
                .end = event.time,
                .correlation = kFirstRequest + i,
                .thread = event.thread,
                .name = name});
  }
}

void Attribution::label_requests() {
  if (memory_events_.empty()) return;
  if (!has_labelled_launches_) label_launches();
  for (auto& [process, of_process] : launches_) {
    of_process.remove_from(kFirstRequest, [&](const Launch& request) {
      // A file may have such an id of its own.
      if (request.correlation - kFirstRequest >= memory_events_.size()) return;
      MemoryEvent& event = memory_events_[request.correlation - kFirstRequest];
      if (is_set(request.range)) event.range = request.range;
      if (request.call != 0) event.operation = operations_.operation_at(request);
    });
  }
  memory_events_ = {};
}

void Attribution::add_range_or_call(const Span& span) {
  autograd_.add(span);
  // A launch of any thread counts, since autograd's thread launches on behalf of others.
  const bool may_have_launch =
      !knows_all_launches_ || launches_[catalog_[span.thread].process].has_any_during(span);
  // An operator without a launch can still have a gradient with one.
  const bool is_operator = span.domain == Domain::kOperator;
  if (is_operator ? may_have_launch || span.value != 0
                  : may_have_launch && span.domain == Domain::kPython) {
    operations_.add(span);
  }
  if (!may_have_launch) return;
  ThreadSpans& thread = threads_[span.thread];
  (is_range(span.domain) ? thread.ranges : thread.calls).add(span);
}

void Attribution::label_launches() {
  has_labelled_launches_ = true;
  if (threads_.empty()) return;
  autograd_.finish(launches_);
  operations_.find_calls(launches_);
  for (auto& [process, of_process] : launches_) {
    const std::span<Launch> launches = of_process.by_time();
    std::for_each(launches.rbegin(), launches.rend(),
                  [&](Launch& launch) { label_launch(launch); });
  }
}

void Attribution::label_launch(Launch& launch) {
  const auto continue_paths = [&](ThreadSpans& thread) {
    launch.range = thread.ranges.path_at(launch.time, launch.is_instant, launch.range, catalog_);
    launch.caller = thread.calls.path_at(launch.time, launch.is_instant, launch.caller, catalog_);
  };
  const ThreadId waiter = autograd_.waiter_for(launch.thread, launch.time);
  if (is_set(waiter)) continue_paths(threads_[waiter]);
  continue_paths(threads_[launch.thread]);
}

// A file may state a path whose spans it lacks, as when it was cut to a window. AMD's files state
// at most the innermost range, and captures of waveprof 0.1 only what the thread itself had open.
ScopeId Attribution::better_path(ScopeId stated, ScopeId found, const Launch& launch) const {
  if (!is_set(stated) || stated == found) return found;
  if (catalog_[found].name != catalog_[stated].name) return stated;
  const bool has_waiter = is_set(autograd_.waiter_for(launch.thread, launch.time));
  return is_set(catalog_[stated].parent) && !has_waiter ? stated : found;
}

// GPU work runs after its launch, so this is right only if the range waits for it.
ScopeId Attribution::guess_range(ThreadId thread, Time time) {
  ScopeId range = threads_[thread].ranges.look_up(time, catalog_);
  const ThreadId waiter = autograd_.waiter_for(thread, time);
  if (!is_set(range) && is_set(waiter)) range = threads_[waiter].ranges.look_up(time, catalog_);
  if (is_set(range)) catalog_.count_loss("ranges_inferred_from_gpu_times");
  return range;
}

void Attribution::label_operation(auto& work, ProcessId process, const Launch* launch) {
  if constexpr (requires {
                  work.operation;
                  work.marks;
                }) {
    // The file knows better, as it may lack the spans from when the graph was captured.
    if (work.graph != 0 && is_set(work.operation)) return;
    const uint64_t origin = work.graph != 0 ? operations_.origin_of(process, work.graph_node) : 0;
    if (origin != 0) launch = launches_[process].find(origin, work.start);
    if (launch != nullptr && launch->call != 0) {
      std::tie(work.operation, work.marks) = operations_.label(*launch, origin);
    }
  }
}

void Attribution::label_work(auto& work, bool may_guess) {
  if (!has_labelled_launches_) label_launches();
  const ProcessId process = owner_of(catalog_, work);
  const Launch* launch = launches_[process].find(work.correlation, work.start);
  label_operation(work, process, launch);
  if (launch == nullptr) {
    if (!is_set(work.thread)) work.thread = catalog_.add(Thread{process, 0});
    if (may_guess && !is_set(work.range) && !threads_.empty()) {
      work.range = guess_range(work.thread, work.start);
    }
    return;
  }
  work.thread = launch->thread;
  work.range = better_path(work.range, launch->range, *launch);
  work.caller = better_path(work.caller, launch->caller, *launch);
  // An allocation is timed by the host, so it says nothing about the GPU's clock.
  constexpr bool kIsOnGpu = !std::is_same_v<decltype(work), Allocation&>;
  if (kIsOnGpu && work.start != 0 && work.start + kClockToleranceNs < launch->time) ++early_work_;
}

void Attribution::label(Kernel& kernel, bool may_guess) {
  label_work(kernel, may_guess);
}

void Attribution::label(Copy& copy, bool may_guess) {
  label_work(copy, may_guess);
}

void Attribution::label(Allocation& allocation, bool may_guess) {
  label_work(allocation, may_guess);
}

}  // namespace waveprof::trace
