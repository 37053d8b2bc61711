// Rules for Filter that deal with ranges.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "formats/process_trace.h"
#include "formats/scope_index.h"
#include "trace/select/survey.h"

namespace waveprof::trace {

template <class Row>
concept GpuWork = requires(Row row) { row.caller; };

// Fills in the ranges that were open when GPU work was launched.
class RangeFinder {
 public:
  RangeFinder(const Survey& survey, Catalog& catalog);

  bool keep(auto& row) {
    if constexpr (GpuWork<std::remove_reference_t<decltype(row)>>) {
      row.range = find(row.range, owner_of(catalog_, row), row.correlation, row.thread, row.start);
    }
    return true;
  }

 private:
  ScopeId find(ScopeId stated, ProcessId process, uint64_t correlation, ThreadId thread,
               Time start);

  const Survey& survey_;
  Catalog& catalog_;
  ScopeIndex index_;
};

// The union of stretches of time.
class Stretches {
 public:
  void add(const Span& span) { stretches_.emplace_back(span.start, span.end); }
  void finish();  // after the last add()
  bool cover(Time start, Time end) const;

 private:
  SpillVector<std::pair<Time, Time>> stretches_;
};

// Keeps what happened inside ranges with certain names. It comes after a RangeFinder.
class RangeRule {
 public:
  RangeRule(std::vector<std::string> patterns, const Survey& survey, const Catalog& catalog);

  template <GpuWork Row>
  bool keep(const Row& row) {
    if (matches(row.range)) return true;
    const Survey::Launch* launch = survey_.launch_of(owner_of(catalog_, row), row.correlation);
    return launch != nullptr && inside(launch->thread, launch->time, launch->time);
  }
  bool keep(const Span& row) const { return inside(row.thread, row.start, row.end); }
  bool keep(const OffCpu& row) const { return inside(row.thread, row.start, row.end); }
  bool keep(const Sample& row) const { return inside(row.thread, row.time, row.time); }
  bool keep(const Wait& /*row*/) const { return true; }
  bool keep(const SeriesPoint& row) const;
  bool keep(const CallTotal& row) { return matches(row.scope); }

 private:
  void check_patterns() const;
  bool matches(StringId name);
  bool matches(ScopeId scope);
  bool inside(ThreadId thread, Time start, Time end) const;

  std::vector<std::string> patterns_;
  const Survey& survey_;
  const Catalog& catalog_;
  std::map<StringId, bool> verdicts_;
  std::map<ThreadId, Stretches> of_thread_;
  std::map<ProcessId, Stretches> of_all_threads_;  // start/stop ranges
  std::map<ProcessId, Stretches> of_any_thread_;
};

}  // namespace waveprof::trace
