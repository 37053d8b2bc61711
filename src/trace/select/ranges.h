#pragma once

#include <map>
#include <string>
#include <vector>

#include "formats/process_trace.h"
#include "trace/select/survey.h"

namespace waveprof::trace {

template <class Row>
concept GpuWork = requires(Row row) { row.caller; };

// The union of stretches of time.
class Stretches {
 public:
  void add(const Span& span) { stretches_.emplace_back(span.start, span.end); }
  void finish();  // after the last add()
  bool cover(Time start, Time end) const;

 private:
  SpillVector<std::pair<Time, Time>> stretches_;
};

// A rule for Filter: keeps what happened inside ranges with certain names.
class RangeRule {
 public:
  RangeRule(const std::vector<std::string>& patterns, Survey& survey, Catalog& catalog);

  template <GpuWork Row>
  bool keep(const Row& row) {
    if (matches(row.range)) return true;
    // A start/stop range takes in what other threads launch, too.
    const ProcessId process = owner_of(catalog_, row);
    if (!of_all_threads_.contains(process)) return false;
    const Launch* launch = survey_.launches[process].find(row.correlation, row.start);
    return launch != nullptr && inside(launch->thread, launch->time, launch->time);
  }
  bool keep(const Span& row) const { return inside(row.thread, row.start, row.end); }
  bool keep(const OffCpu& row) const { return inside(row.thread, row.start, row.end); }
  bool keep(const Sample& row) const { return inside(row.thread, row.time, row.time); }
  bool keep(const Wait& /*row*/) const { return true; }
  // What a range allocates may be freed anywhere.
  bool keep(const MemoryEvent& row) const {
    return row.action == MemoryEvent::Action::kFree ||
           row.action == MemoryEvent::Action::kDriverFree ||
           row.action == MemoryEvent::Action::kIdentify || inside(row.thread, row.time, row.time);
  }
  bool keep(const SeriesPoint& row) const;
  bool keep(const Standstill& /*row*/) const { return false; }
  bool keep(const CallTotal& row) { return matches(row.scope); }

 private:
  bool matches(ScopeId scope);
  bool inside(ThreadId thread, Time start, Time end) const;

  Survey& survey_;
  const Catalog& catalog_;
  NameTest is_wanted_;
  std::vector<bool> scope_matches_{false};
  std::map<ThreadId, Stretches> of_thread_;
  std::map<ProcessId, Stretches> of_all_threads_;  // start/stop ranges
  std::map<ProcessId, Stretches> of_any_thread_;
};

}  // namespace waveprof::trace
