#include "analysis/steps/call_log.h"

#include <algorithm>

#include "formats/process_trace.h"
#include "model/by_id.h"
#include "model/shared_names.h"

namespace waveprof::analysis {

CallKind kind_of_call(std::string_view name) {
  const auto has = [name](std::initializer_list<std::string_view> words) {
    return std::any_of(words.begin(), words.end(), [&](std::string_view word) {
      return name.find(word) != std::string_view::npos;
    });
  };
  if (has({"Synchronize", "Query", "signal_wait"})) return CallKind::kSynchronization;
  if (has({"Memcpy", "_copy"})) return CallKind::kCopy;
  if (has({"Malloc", "Alloc", "Free", "HostRegister", "HostUnregister", "MemMap", "MemUnmap",
           "MemCreate", "MemRelease", "MemSetAccess", "_allocate", "_free"})) {
    return CallKind::kAllocation;
  }
  if (has({"Launch", "Memset", "EventRecord", "WaitEvent"})) return CallKind::kLaunch;
  return CallKind::kHostWork;
}

void CallLog::add(const model::Span& call) {
  if (call.end <= call.start) return;
  ThreadCalls& thread = model::at_id(threads_, call.thread);
  if (thread.calls.empty())
    processes_[catalog_[call.thread].process].threads.push_back(call.thread);
  if (thread.calls.size() < most_kept_) {
    thread.calls.emplace_back(call.start, call.end, static_cast<uint32_t>(call.correlation),
                              call.name);
  } else {
    thread.kept_until = std::min(thread.kept_until, call.start);
  }
}

void CallLog::mark_operators(const model::Span& span) {
  std::vector<model::Time>& marks = processes_[catalog_[span.thread].process].operator_marks;
  if (marks.size() < most_kept_) marks.push_back(span.start);
}

void CallLog::add(const model::Wait& wait) {
  std::vector<model::Wait>& waits = processes_[formats::owner_of(catalog_, wait)].waits;
  if (waits.size() < most_kept_) waits.push_back(wait);
}

void CallLog::add(const model::SeriesPoint& point) {
  const model::Series& series = catalog_[point.series];
  const std::string_view name = catalog_[series.name];
  if (name != model::kOwnTimeInCudaCalls && name != model::kOwnTimeInOperators) return;
  ProcessCalls& process = processes_[series.process];
  std::vector<model::SeriesPoint>& points = name == model::kOwnTimeInCudaCalls
                                                ? process.own_time_in_calls
                                                : process.own_time_in_operators;
  if (points.size() < most_kept_) points.push_back(point);
}

void CallLog::forget(model::ProcessId process) {
  for (const model::ThreadId thread : processes_[process].threads) threads_[index_of(thread)] = {};
  processes_.erase(process);
}

void CallLog::finish() {
  for (auto& [calls, kept_until] : threads_) {
    if (!std::ranges::is_sorted(calls, {}, &HostSpan::start)) {
      std::ranges::stable_sort(calls, {}, &HostSpan::start);
    }
    // A runtime call explains the driver calls that it makes.
    model::Time covered = 0;
    HostSpan* kept = calls.begin();
    for (const HostSpan& call : calls) {
      if (call.end <= covered) continue;
      covered = call.end;
      *kept++ = call;
    }
    calls.erase_from(kept);
  }
}

std::span<const HostSpan> CallLog::of(model::ThreadId thread) const {
  if (index_of(thread) >= threads_.size()) return {};
  return threads_[index_of(thread)].calls;
}

const HostSpan* CallLog::find(model::ThreadId thread, uint32_t correlation) const {
  const std::span<const HostSpan> calls = of(thread);
  const auto found = std::ranges::partition_point(calls, [&](const HostSpan& call) {
    return static_cast<int32_t>(call.correlation - correlation) < 0;  // they may wrap
  });
  return found != calls.end() && found->correlation == correlation ? &*found : nullptr;
}

bool CallLog::is_whole_until(model::ThreadId thread, model::Time time) const {
  return index_of(thread) >= threads_.size() || time <= threads_[index_of(thread)].kept_until;
}

const ProcessCalls& CallLog::of(model::ProcessId process) const {
  static const ProcessCalls none;
  const auto found = processes_.find(process);
  return found == processes_.end() ? none : found->second;
}

}  // namespace waveprof::analysis
