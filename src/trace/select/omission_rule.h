#pragma once

#include <map>
#include <vector>

#include "model/curve.h"
#include "model/trace.h"
#include "trace/names.h"
#include "trace/select/omissions.h"

namespace waveprof::trace {

// A rule for Filter: leaves out what an Omissions names.
class OmissionRule {
 public:
  // `whole` has every row, since periods and stopped threads depend on other rows.
  OmissionRule(const Omissions& omissions, const Trace& whole, Catalog& catalog);

  bool keep(Span& row);
  bool keep(const Kernel& row) const { return !omissions_.kernels && in_periods(row); }
  bool keep(const Copy& row) const { return !omissions_.copies && in_periods(row); }
  bool keep(const Allocation& row) const { return !omissions_.allocations && in_periods(row); }
  bool keep(const MemoryEvent& row) const {
    return !omissions_.allocations && in_periods(row.thread, row.time);
  }
  bool keep(Sample& row);
  bool keep(const SeriesPoint& row) const;
  bool keep(const OffCpu& /*row*/) const { return true; }
  bool keep(const Standstill& /*row*/) const { return true; }
  bool keep(const CallTotal& /*row*/) const { return true; }
  bool keep(const Wait& /*row*/) const { return true; }

 private:
  bool in_periods(const auto& row) const { return in_periods(row.thread, row.start); }
  bool in_periods(ThreadId thread, Time time) const;
  bool is_stopped(ThreadId thread, Time time) const;
  bool wants_name(const Span& span);
  StackId without_inlined_frames(StackId stack);

  const Omissions& omissions_;
  Catalog& catalog_;
  Time launched_;
  std::map<ProcessId, model::Curve> cpu_time_;
  std::map<std::pair<ThreadId, Time>, Time> stops_;  // the end of each, by its thread and start
  std::map<std::pair<Domain, StringId>, bool> wanted_names_;
  std::vector<StackId> plain_stacks_{StackId{}};  // by the id of the full stack
};

// The process that the launcher started is the first to begin.
Process first_process(const Catalog& catalog);

}  // namespace waveprof::trace
