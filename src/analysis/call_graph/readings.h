// How much a quantity changed during a span.
//
// The agent reads quantities where regions begin and end, which is exact. Spans that it takes no
// readings for, such as instrumented functions, are interpolated in the launcher's series.
#pragma once

#include <map>
#include <string_view>

#include "model/curve.h"
#include "model/trace.h"

namespace waveprof::analysis {

class Readings {
 public:
  Readings(const model::Trace& trace, std::string_view series_name);

  double change(model::ThreadId thread, model::Time start, model::Time end) const;
  // From the first reading to the last.
  double whole_change(model::ThreadId thread) const;

 private:
  using Points = model::Curve;

  void add_time_on_cpu(const model::Trace& trace);

  const model::Catalog& catalog_;
  std::map<model::ThreadId, Points> exact_;
  std::map<model::ProcessId, Points> polled_;
  std::map<model::ThreadId, Points> off_cpu_;  // running totals, for a thread's CPU time only
  bool is_thread_time_;
};

}  // namespace waveprof::analysis
